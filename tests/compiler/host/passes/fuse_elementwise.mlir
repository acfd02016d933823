// RUN: standalone-opt %s --convert-elementwise-to-linalg --fuse-elementwise | filecheck %s

// CHECK-LABEL: @chain
// CHECK:      linalg.generic
// CHECK:      arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NOT:  linalg.generic
func.func @chain(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %p = linalg.mul ins(%a, %b : tensor<8xf32>, tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
  %r = arith.addf %p, %b : tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @leaves_work_that_would_be_repeated
// CHECK:      math.exp
// CHECK-NEXT: linalg.yield
// CHECK:      arith.addf
// CHECK-NOT:  unrealized_conversion_cast
func.func @leaves_work_that_would_be_repeated(%a: tensor<8xf32>, %b: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %e = math.exp %a : tensor<8xf32>
  %rows = linalg.broadcast ins(%e : tensor<8xf32>) outs(%b : tensor<4x8xf32>) dimensions = [0]
  %r = arith.addf %rows, %b : tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
