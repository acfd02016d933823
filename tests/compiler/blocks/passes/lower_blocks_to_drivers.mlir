// RUN: standalone-opt %s --raise-contractions --lower-blocks-to-drivers --canonicalize \
// RUN:   | filecheck %s --check-prefixes CHECK,UNASKED
// RUN: standalone-opt %s --plugin stencil \
// RUN:   --pass-pipeline="builtin.module(raise-contractions, lower-blocks-to-drivers, canonicalize)" \
// RUN:   | filecheck %s --check-prefixes CHECK,ASKED

// CHECK: func.func private @vec_add_add.0({{.*}}standalone.c_function = "vec_add_add"

// CHECK-LABEL: @add(
// CHECK-SAME: %[[A:.*]]: tensor<100xi16>, %[[B:.*]]: tensor<100xi16>
// CHECK: standalone.claim{{.*}}vec_add
// CHECK: %[[SUM:.*]] = memref.alloc() : memref<100xi16>
// CHECK: call @vec_add_add.0(%[[A]], %[[B]], %{{.*}}, %[[SUM]])
// CHECK: bufferization.to_tensor %[[SUM]]
!vector = tensor<100x!vec_add.q7_8>
func.func @add(%a: !vector, %b: !vector) -> !vector {
  %sum = "vec_add.add"(%a, %b) : (!vector, !vector) -> !vector
  return %sum : !vector
}

// A block takes an ordinary operation only if --plugin asked for it.
// CHECK-LABEL: @convolution(
// ASKED: call @stencil_correlate
// UNASKED-NOT: call
// UNASKED: standalone.contraction
// CHECK: return
func.func @convolution(%image: tensor<8x8xi8>, %taps: tensor<3x3xi8>, %out: tensor<6x6xi32>) -> tensor<6x6xi32> {
  %sums = linalg.conv_2d ins(%image, %taps : tensor<8x8xi8>, tensor<3x3xi8>) outs(%out : tensor<6x6xi32>) -> tensor<6x6xi32>
  return %sums : tensor<6x6xi32>
}

// An operation that does not fit its block stays.
// CHECK-LABEL: @wide_image(
// CHECK-NEXT: "stencil.correlate"
// CHECK-NEXT: return
func.func @wide_image(%image: tensor<4x100000xui8>, %taps: tensor<3x3xi8>) -> tensor<4x100000xi32> {
  %sums = "stencil.correlate"(%image, %taps) {anchor = array<i64: 1, 1>, border = "replicate"}
      : (tensor<4x100000xui8>, tensor<3x3xi8>) -> tensor<4x100000xi32>
  return %sums : tensor<4x100000xi32>
}
