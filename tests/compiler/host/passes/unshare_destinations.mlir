// RUN: standalone-opt %s --unshare-destinations | filecheck %s

// CHECK-LABEL: @shared
// CHECK:      tensor.empty
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: linalg.dot
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: linalg.fill
// CHECK-NEXT: linalg.dot
func.func @shared(%a: tensor<8xf32>, %start: f32) -> (tensor<f32>, tensor<f32>) {
  %e = tensor.empty() : tensor<f32>
  %z = linalg.fill ins(%start : f32) outs(%e : tensor<f32>) -> tensor<f32>
  %p = linalg.dot ins(%a, %a : tensor<8xf32>, tensor<8xf32>) outs(%z : tensor<f32>) -> tensor<f32>
  %q = linalg.dot ins(%a, %a : tensor<8xf32>, tensor<8xf32>) outs(%z : tensor<f32>) -> tensor<f32>
  return %p, %q : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @leaves_real_work
// CHECK: return %[[P:.*]], %[[P]] :
func.func @leaves_real_work(%a: tensor<8xf32>, %z: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %p = linalg.dot ins(%a, %a : tensor<8xf32>, tensor<8xf32>) outs(%z : tensor<f32>) -> tensor<f32>
  return %p, %p : tensor<f32>, tensor<f32>
}
