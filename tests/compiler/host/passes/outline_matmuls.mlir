// RUN: standalone-opt %s --outline-matmuls=least=2 | filecheck %s

// CHECK:     func.func private @matmul_0
// CHECK:       linalg.matmul
// CHECK-NOT: func.func private
// CHECK:     func.func @twice
// CHECK-COUNT-2: call @matmul_0
func.func @twice(%a: tensor<8x8xi8>, %c: tensor<8x8xi32>) -> tensor<8x8xi32> {
  %d = linalg.matmul ins(%a, %a : tensor<8x8xi8>, tensor<8x8xi8>) outs(%c : tensor<8x8xi32>) -> tensor<8x8xi32>
  %e = linalg.matmul ins(%a, %a : tensor<8x8xi8>, tensor<8x8xi8>) outs(%d : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %e : tensor<8x8xi32>
}

// CHECK-LABEL: @leaves_a_short_function
// CHECK-NEXT: linalg.matmul
func.func @leaves_a_short_function(%a: tensor<8x8xi8>, %c: tensor<8x8xi32>) -> tensor<8x8xi32> {
  %d = linalg.matmul ins(%a, %a : tensor<8x8xi8>, tensor<8x8xi8>) outs(%c : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %d : tensor<8x8xi32>
}
