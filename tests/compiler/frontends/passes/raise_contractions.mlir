// RUN: standalone-opt %s --split-input-file --raise-contractions --canonicalize | filecheck %s

// The window, the padding and the zero point all survive.
// CHECK: affine_map<(d0, d1, d2, d3, d4, d5, d6) -> (d0, d1 * 2 + d4, d2 * 2 + d5, d6)>
// CHECK-LABEL: @convolution
// CHECK: %[[ZERO:.*]] = arith.constant dense<-3> : tensor<i8>
// CHECK-NOT: tensor.pad
// CHECK: "standalone.contraction"(%arg0, %arg1, %[[ZERO]], %{{.*}}, %arg2)
// CHECK-SAME: padding = array<i64: 0, 0, 1, 1, 1, 1, 0, 0>
func.func @convolution(%x: tensor<1x7x7x3xi8>, %w: tensor<3x3x3x4xi8>, %y: tensor<1x4x4x4xi32>) -> tensor<1x4x4x4xi32> {
  %border = arith.constant -3 : i8
  %zx = arith.constant -3 : i32
  %zw = arith.constant 0 : i32
  %padded = tensor.pad %x low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%n: index, %h: index, %v: index, %c: index):
    tensor.yield %border : i8
  } : tensor<1x7x7x3xi8> to tensor<1x9x9x3xi8>
  %r = linalg.conv_2d_nhwc_hwcf_q {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
    ins(%padded, %w, %zx, %zw : tensor<1x9x9x3xi8>, tensor<3x3x3x4xi8>, i32, i32)
    outs(%y : tensor<1x4x4x4xi32>) -> tensor<1x4x4x4xi32>
  return %r : tensor<1x4x4x4xi32>
}

// -----

// A border that is not the zero point adds to the sum, so it stays.
// CHECK-LABEL: @other_border
// CHECK: tensor.pad
// CHECK: "standalone.contraction"{{.*}} padding = array<i64>
func.func @other_border(%x: tensor<5xi8>, %w: tensor<3xi8>, %y: tensor<5xi32>) -> tensor<5xi32> {
  %border = arith.constant 1 : i8
  %padded = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %border : i8
  } : tensor<5xi8> to tensor<7xi8>
  %r = linalg.conv_1d ins(%padded, %w : tensor<7xi8>, tensor<3xi8>) outs(%y : tensor<5xi32>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}

// -----

// CHECK-LABEL: @unsigned_memrefs
// CHECK: "standalone.contraction"{{.*}} unsigned = array<i1: true, true>
// CHECK-NEXT: bufferization.materialize_in_destination {{.*}} %arg1
func.func @unsigned_memrefs(%a: memref<4x4xi8>, %c: memref<4x4xi32>) {
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
    ins(%a, %a : memref<4x4xi8>, memref<4x4xi8>) outs(%c : memref<4x4xi32>)
  return
}

// -----

// CHECK-LABEL: @left_alone
// CHECK-COUNT-2: linalg.matmul
// CHECK-NOT: standalone
func.func @left_alone(%f: tensor<4x4xf32>, %i: tensor<4x4xi32>) -> (tensor<4x4xf32>, tensor<4x4xi32>) {
  %r = linalg.matmul ins(%f, %f : tensor<4x4xf32>, tensor<4x4xf32>) outs(%f : tensor<4x4xf32>) -> tensor<4x4xf32>
  %s = linalg.matmul ins(%i, %i : tensor<4x4xi32>, tensor<4x4xi32>) outs(%i : tensor<4x4xi32>) -> tensor<4x4xi32>
  return %r, %s : tensor<4x4xf32>, tensor<4x4xi32>
}
