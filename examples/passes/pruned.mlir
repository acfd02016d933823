// RUN: standalone-opt %s --pass-plugin %S/skip_zeros.py --skip-zeros | filecheck %s

// y = x·W + x·Z, where pruning has left nothing of Z. Only the first product must remain.
// CHECK:      %[[FIRST:.*]] = linalg.matmul
// CHECK-NEXT: return %[[FIRST]]
func.func @pruned(%x: tensor<16x16xi8>, %w: tensor<16x16xi8>, %init: tensor<16x16xi32>) -> tensor<16x16xi32> {
  %z = arith.constant dense<0> : tensor<16x16xi8>
  %first = linalg.matmul ins(%x, %w : tensor<16x16xi8>, tensor<16x16xi8>) outs(%init : tensor<16x16xi32>) -> tensor<16x16xi32>
  %y = linalg.matmul ins(%x, %z : tensor<16x16xi8>, tensor<16x16xi8>) outs(%first : tensor<16x16xi32>) -> tensor<16x16xi32>
  return %y : tensor<16x16xi32>
}
