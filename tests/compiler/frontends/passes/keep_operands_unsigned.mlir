// RUN: standalone-opt %s --keep-operands-unsigned | filecheck %s

// CHECK: stablehlo.convert %arg0 : (tensor<4xui8>) -> tensor<4xi32>
// CHECK: stablehlo.dot {{.*}} : (tensor<4xi32>, tensor<4xi32>)
// CHECK: stablehlo.dot %arg1, %arg1
func.func @unsigned_but_not_signed(%u: tensor<4xui8>, %s: tensor<4xi8>) -> (tensor<i32>, tensor<i32>) {
  %p = stablehlo.dot %u, %u : (tensor<4xui8>, tensor<4xui8>) -> tensor<i32>
  %q = stablehlo.dot %s, %s : (tensor<4xi8>, tensor<4xi8>) -> tensor<i32>
  return %p, %q : tensor<i32>, tensor<i32>
}
