// RUN: standalone-opt %s --split-input-file --verify-diagnostics --decompose-aggregates | filecheck %s

// CHECK-NOT: linalg.softmax
// CHECK:     math.exp
// CHECK:     linalg.copy
func.func @softmax_but_not_copy(%a: tensor<8xf32>) -> tensor<8xf32> {
  %s = linalg.softmax dimension(0) ins(%a : tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
  %r = linalg.copy ins(%s : tensor<8xf32>) outs(%a : tensor<8xf32>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// -----

func.func @in_memory(%a: memref<8xf32>, %b: memref<8xf32>) {
  // expected-error @+1 {{can be lowered only on tensors}}
  linalg.softmax dimension(0) ins(%a : memref<8xf32>) outs(%b : memref<8xf32>)
  return
}
