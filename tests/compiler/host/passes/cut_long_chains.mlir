// RUN: standalone-opt %s --cut-long-chains=longest=3 | filecheck %s

// CHECK:      tensor.empty
// CHECK-NEXT: linalg.exp
// CHECK-NEXT: %[[THIRD:.*]] = linalg.exp
// CHECK-NEXT: %[[COPY:.*]] = bufferization.alloc_tensor() copy(%[[THIRD]])
// CHECK-NEXT: linalg.exp {{.*}} outs(%[[COPY]]
// CHECK-NEXT: return
func.func @after_the_third_but_not_the_fourth(%a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tensor.empty() : tensor<4xf32>
  %1 = linalg.exp ins(%a : tensor<4xf32>) outs(%0 : tensor<4xf32>) -> tensor<4xf32>
  %2 = linalg.exp ins(%a : tensor<4xf32>) outs(%1 : tensor<4xf32>) -> tensor<4xf32>
  %3 = linalg.exp ins(%a : tensor<4xf32>) outs(%2 : tensor<4xf32>) -> tensor<4xf32>
  return %3 : tensor<4xf32>
}
