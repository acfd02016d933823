// RUN: standalone-opt %s --raise-contractions --canonicalize --split-transposed-convolutions --canonicalize | filecheck %s

// Three taps with a stride of 2: the even outputs meet two of them, and the odd ones one.
// CHECK-LABEL: @two_phases
// CHECK: %[[EVEN:.*]] = "standalone.contraction"{{.*}} standalone.macs = 96 {{.*}} -> tensor<1x3x4xi32>
// CHECK: tensor.insert_slice %[[EVEN]] {{.*}}[0, 0, 0] [1, 3, 4] [1, 2, 1]
// CHECK: %[[ODD:.*]] = "standalone.contraction"{{.*}} standalone.macs = 32 {{.*}} -> tensor<1x2x4xi32>
// CHECK: tensor.insert_slice %[[ODD]] {{.*}}[0, 1, 0] [1, 2, 4] [1, 2, 1]
func.func @two_phases(%x: tensor<1x4x4xi8>, %w: tensor<3x4x4xi8>) -> tensor<1x5x4xi32> {
  %zeros = arith.constant dense<0> : tensor<1x7x4xi8>
  %init = arith.constant dense<0> : tensor<1x5x4xi32>
  %spread = tensor.insert_slice %x into %zeros[0, 0, 0] [1, 4, 4] [1, 2, 1] : tensor<1x4x4xi8> into tensor<1x7x4xi8>
  %y = linalg.conv_1d_nwc_wcf ins(%spread, %w : tensor<1x7x4xi8>, tensor<3x4x4xi8>) outs(%init : tensor<1x5x4xi32>) -> tensor<1x5x4xi32>
  return %y : tensor<1x5x4xi32>
}

// Ones between the pixels add to the sums.
// CHECK-LABEL: @not_neutral
// CHECK: "standalone.contraction"{{.*}} -> tensor<1x5x4xi32>
func.func @not_neutral(%x: tensor<1x4x4xi8>, %w: tensor<3x4x4xi8>) -> tensor<1x5x4xi32> {
  %ones = arith.constant dense<1> : tensor<1x7x4xi8>
  %init = arith.constant dense<0> : tensor<1x5x4xi32>
  %spread = tensor.insert_slice %x into %ones[0, 0, 0] [1, 4, 4] [1, 2, 1] : tensor<1x4x4xi8> into tensor<1x7x4xi8>
  %y = linalg.conv_1d_nwc_wcf ins(%spread, %w : tensor<1x7x4xi8>, tensor<3x4x4xi8>) outs(%init : tensor<1x5x4xi32>) -> tensor<1x5x4xi32>
  return %y : tensor<1x5x4xi32>
}
