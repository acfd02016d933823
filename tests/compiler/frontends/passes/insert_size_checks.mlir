// RUN: standalone-opt %s --insert-size-checks --canonicalize --drop-met-requirements | filecheck %s

// CHECK-LABEL: @dynamic
// CHECK: "standalone.require"{{.*}}"linalg.dot: axis 0 of operand 1 has size {}, but axis 0 of operand 0 has size {}"
func.func @dynamic(%a: tensor<?xf32>, %b: tensor<4xf32>, %c: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : tensor<?xf32>, tensor<4xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

// CHECK-LABEL: @leaves_what_is_static_or_folds
// CHECK-NOT: standalone.require
func.func @leaves_what_is_static_or_folds(%a: tensor<4xf32>, %c: tensor<f32>) -> tensor<f32> {
  %b = tensor.cast %a : tensor<4xf32> to tensor<?xf32>
  %r = linalg.dot ins(%a, %b : tensor<4xf32>, tensor<?xf32>) outs(%c : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
