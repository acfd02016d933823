// RUN: standalone-opt %s --spread-tosa-transposed-convolutions | filecheck %s

// CHECK-LABEL: @bytes
// CHECK: tensor.insert_slice %arg0 {{.*}} [1, 4, 4, 3] [1, 2, 2, 1] {{.*}} into tensor<1x7x7x3xi8>
// CHECK-COUNT-2: tosa.reverse
// CHECK: tosa.conv2d {{.*}} pad = array<i64: 2, 2, 2, 1>
func.func @bytes(%x: tensor<1x4x4x3xi8>, %w: tensor<5x3x3x3xi8>, %b: tensor<5xi32>) -> tensor<1x9x8x5xi32> {
  %z = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %y = tosa.transpose_conv2d %x, %w, %b, %z, %z {acc_type = i32, out_pad = array<i64: 0, 0, 0, -1>, stride = array<i64: 2, 2>}
    : (tensor<1x4x4x3xi8>, tensor<5x3x3x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x9x8x5xi32>
  return %y : tensor<1x9x8x5xi32>
}

// CHECK-LABEL: @floats
// CHECK: tosa.transpose_conv2d
func.func @floats(%x: tensor<1x4x4x3xf32>, %w: tensor<5x2x2x3xf32>, %b: tensor<5xf32>) -> tensor<1x8x8x5xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %y = tosa.transpose_conv2d %x, %w, %b, %z, %z {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x4x4x3xf32>, tensor<5x2x2x3xf32>, tensor<5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8x8x5xf32>
  return %y : tensor<1x8x8x5xf32>
}
