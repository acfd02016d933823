// RUN: standalone-opt %s --expand-splat-constants | filecheck %s

// CHECK: linalg.fill {{.*}} -> tensor<100x100xf32>
// CHECK: arith.constant dense<1.000000e+00> : tensor<4xf32>
func.func @large_but_not_small() -> (tensor<100x100xf32>, tensor<4xf32>) {
  %large = arith.constant dense<1.0> : tensor<100x100xf32>
  %small = arith.constant dense<1.0> : tensor<4xf32>
  return %large, %small : tensor<100x100xf32>, tensor<4xf32>
}
