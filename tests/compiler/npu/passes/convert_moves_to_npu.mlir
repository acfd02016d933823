// RUN: standalone-opt %s --convert-to-npu-layers --canonicalize --convert-moves-to-npu | filecheck %s

// The first layer writes its part of the result, and a second layer copies the rest from the input.
// CHECK-LABEL: @concatenation
// CHECK: "standalone.npu_layer"{{.*}}output = {buffer = "$1", n = 1 : i64, y = 24 : i64}
// CHECK: "standalone.npu_layer"{{.*}}kind = "sum"{{.*}}offset = 16
// CHECK-NOT: tensor.concat
func.func @concatenation(%a: tensor<6x8xi8>, %b: tensor<8x16xi8>, %c: tensor<6x8xi8>) -> tensor<6x24xi8> {
  %zeros = arith.constant dense<0> : tensor<6x16xi32>
  %scale = arith.constant dense<0.5> : tensor<f32>
  %none = arith.constant dense<0> : tensor<i8>
  %sums = "standalone.contraction"(%a, %b, %none, %none, %zeros) {unsigned = array<i1: false, false>, padding = array<i64>,
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> ()>,
                     affine_map<(m, n, k) -> ()>, affine_map<(m, n, k) -> (m, n)>]}
    : (tensor<6x8xi8>, tensor<8x16xi8>, tensor<i8>, tensor<i8>, tensor<6x16xi32>) -> tensor<6x16xi32>
  %x = "standalone.requantize"(%sums, %scale) {clamp = array<i64: 0, -128, 127>} : (tensor<6x16xi32>, tensor<f32>) -> tensor<6x16xi8>
  %y = tensor.concat dim(1) %x, %c : (tensor<6x16xi8>, tensor<6x8xi8>) -> tensor<6x24xi8>
  return %y : tensor<6x24xi8>
}

// CHECK-LABEL: @only_the_host
// CHECK: tensor.concat
func.func @only_the_host(%a: tensor<6x8xi8>, %address: index) -> (tensor<12x8xi8>, tensor<4xi8>) {
  %y = tensor.concat dim(0) %a, %a : (tensor<6x8xi8>, tensor<6x8xi8>) -> tensor<12x8xi8>
  %other = "standalone.npu_download"(%address) : (index) -> tensor<4xi8>
  return %y, %other : tensor<12x8xi8>, tensor<4xi8>
}
