// RUN: standalone-opt %s --raise-contractions --convert-contractions-to-matmuls --canonicalize | filecheck %s

// CHECK-LABEL: @plain
// CHECK: "standalone.claim"{{.*}}accelerator = "tile"
// CHECK-NEXT: linalg.matmul ins(%arg0, %arg0 {{.*}} outs(%arg1
// CHECK-NEXT: return
func.func @plain(%a: tensor<8x8xi8>, %c: tensor<8x8xi32>) -> tensor<8x8xi32> {
  %r = linalg.matmul ins(%a, %a : tensor<8x8xi8>, tensor<8x8xi8>) outs(%c : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %r : tensor<8x8xi32>
}

// CHECK-LABEL: @im2col
// CHECK: linalg.generic {{.*}} ins(%arg0 {{.*}} tensor<1x4x4x3x3x2xi8>
// CHECK: linalg.matmul ins({{.*}} : tensor<16x18xi8>, tensor<18x5xi8>)
func.func @im2col(%x: tensor<1x6x6x2xi8>, %w: tensor<3x3x2x5xi8>, %y: tensor<1x4x4x5xi32>) -> tensor<1x4x4x5xi32> {
  %r = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x6x6x2xi8>, tensor<3x3x2x5xi8>)
    outs(%y : tensor<1x4x4x5xi32>) -> tensor<1x4x4x5xi32>
  return %r : tensor<1x4x4x5xi32>
}

// CHECK-LABEL: @four_passes
// CHECK-COUNT-4: linalg.matmul ins({{.*}} : tensor<8x8xi8>, tensor<8x8xi8>)
// CHECK-NOT: linalg.matmul
func.func @four_passes(%a: tensor<8x8xi16>, %c: tensor<8x8xi32>) -> tensor<8x8xi32> {
  %r = linalg.matmul ins(%a, %a : tensor<8x8xi16>, tensor<8x8xi16>) outs(%c : tensor<8x8xi32>) -> tensor<8x8xi32>
  return %r : tensor<8x8xi32>
}

// The host's matmul must not be there for the schedules to find.
// CHECK-LABEL: @floats
// CHECK-NEXT: linalg.generic
func.func @floats(%f: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %r = linalg.matmul ins(%f, %f : tensor<8x8xf32>, tensor<8x8xf32>) outs(%f : tensor<8x8xf32>) -> tensor<8x8xf32>
  return %r : tensor<8x8xf32>
}

// CHECK-LABEL: @depthwise_is_left_alone
// CHECK-NOT: standalone.claim
// CHECK: standalone.contraction
func.func @depthwise_is_left_alone(%x: tensor<1x6x4xi8>, %w: tensor<3x4xi8>, %y: tensor<1x4x4xi32>) -> tensor<1x4x4xi32> {
  %r = linalg.depthwise_conv_1d_nwc_wc ins(%x, %w : tensor<1x6x4xi8>, tensor<3x4xi8>)
    outs(%y : tensor<1x4x4xi32>) -> tensor<1x4x4xi32>
  return %r : tensor<1x4x4xi32>
}
