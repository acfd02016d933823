// RUN: standalone-opt %s --raise-contractions --convert-to-npu-layers --canonicalize | filecheck %s

// The bias, the requantization and the add all go into one layer. The add keeps a row of the report.
// CHECK-LABEL: @fused
// CHECK: "standalone.claim"
// CHECK-COUNT-4: "standalone.npu_upload"
// CHECK: "standalone.npu_layer"
// CHECK-SAME: bias = {buffer = "${{.}}", n = 4 : i64}
// CHECK-SAME: steps = [{{.*}}step = "requantize"}, {high = 127 : i64, low = 3 : i64, step = "clamp", zero = 3 : i64}, {a_factor = 100 : i64, a_zero = 3 : i64, b_factor = 200 : i64
// CHECK: "standalone.npu_download"
// CHECK: fused_into
// CHECK-NEXT: return
func.func @fused(%a: tensor<5x7xi8>, %b: tensor<7x9xi8>, %bias: tensor<9xi32>, %skip: tensor<5x9xi8>) -> tensor<5x9xi8> {
  %empty = tensor.empty() : tensor<5x9xi32>
  %init = linalg.broadcast ins(%bias : tensor<9xi32>) outs(%empty : tensor<5x9xi32>) dimensions = [0]
  %sums = linalg.matmul ins(%a, %b : tensor<5x7xi8>, tensor<7x9xi8>) outs(%init : tensor<5x9xi32>) -> tensor<5x9xi32>
  %scale = arith.constant dense<0.5> : tensor<f32>
  %q = "standalone.requantize"(%sums, %scale) {clamp = array<i64: 3, 3, 127>} : (tensor<5x9xi32>, tensor<f32>) -> tensor<5x9xi8>
  %r = "standalone.quantized_add"(%skip, %q) {a_terms = array<i64: 0, 0, 200>, b_terms = array<i64: 0, 3, 100>, shift = 8,
      clamp = array<i64: 0, -128, 127>} : (tensor<5x9xi8>, tensor<5x9xi8>) -> tensor<5x9xi8>
  return %r : tensor<5x9xi8>
}

// A broadcast that is spelt as a generic is a bias too.
// CHECK-LABEL: @generic_bias
// CHECK-NOT: linalg.generic
// CHECK: bias = {buffer = "${{.}}", n = 4 : i64}
func.func @generic_bias(%a: tensor<5x7xi8>, %b: tensor<7x9xi8>, %bias: tensor<9xi32>) -> tensor<5x9xi32> {
  %empty = tensor.empty() : tensor<5x9xi32>
  %init = linalg.generic {indexing_maps = [affine_map<(m, n) -> (n)>, affine_map<(m, n) -> (m, n)>],
      iterator_types = ["parallel", "parallel"]} ins(%bias : tensor<9xi32>) outs(%empty : tensor<5x9xi32>) {
  ^bb0(%x: i32, %unused: i32):
    linalg.yield %x : i32
  } -> tensor<5x9xi32>
  %r = linalg.matmul ins(%a, %b : tensor<5x7xi8>, tensor<7x9xi8>) outs(%init : tensor<5x9xi32>) -> tensor<5x9xi32>
  return %r : tensor<5x9xi32>
}

// Sums that have a second use must leave the npu as they are.
// CHECK-LABEL: @sums_used_twice
// CHECK: "standalone.npu_layer"
// CHECK-NOT: steps
// CHECK: "standalone.requantize"
func.func @sums_used_twice(%a: tensor<5x7xi8>, %b: tensor<7x9xi8>, %c: tensor<5x9xi32>) -> (tensor<5x9xi32>, tensor<5x9xi8>) {
  %sums = linalg.matmul ins(%a, %b : tensor<5x7xi8>, tensor<7x9xi8>) outs(%c : tensor<5x9xi32>) -> tensor<5x9xi32>
  %scale = arith.constant dense<0.5> : tensor<f32>
  %q = "standalone.requantize"(%sums, %scale) {clamp = array<i64: 0, -128, 127>} : (tensor<5x9xi32>, tensor<f32>) -> tensor<5x9xi8>
  return %sums, %q : tensor<5x9xi32>, tensor<5x9xi8>
}

// A sum over a whole image is a product with a row of ones.
// CHECK-LABEL: @global_pool
// CHECK: arith.constant dense<1> : tensor<49xi8>
// CHECK: channels = 49 : i64, columns = 32 : i64
// CHECK-SAME: kind = "dense"
func.func @global_pool(%x: tensor<1x7x7x32xi8>) -> tensor<1x1x1x32xi32> {
  %r = "standalone.pool"(%x) {kind = "sum", image_terms = array<i64: 0, 5>, height = array<i64: 7, 7, 1, 0, 0>,
      width = array<i64: 7, 7, 1, 0, 0>} : (tensor<1x7x7x32xi8>) -> tensor<1x1x1x32xi32>
  return %r : tensor<1x1x1x32xi32>
}

// CHECK-LABEL: @floats
// CHECK-NEXT: linalg.matmul
func.func @floats(%a: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %r = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}
