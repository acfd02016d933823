// RUN: standalone-opt %s --convert-elementwise-to-linalg --fold-uniform-operands | filecheck %s

// CHECK: arith.subi %in, %c7_i32
// CHECK: arith.muli %in, %in_
func.func @uniform_but_not_varied(%a: tensor<2xi32>) -> tensor<2xi32> {
  %uniform = arith.constant dense<7> : tensor<2xi32>
  %varied = arith.constant dense<[1, 2]> : tensor<2xi32>
  %b = arith.subi %a, %uniform : tensor<2xi32>
  %r = arith.muli %b, %varied : tensor<2xi32>
  return %r : tensor<2xi32>
}
