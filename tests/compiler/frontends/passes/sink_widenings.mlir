// RUN: standalone-opt %s --convert-elementwise-to-linalg --sink-widenings --canonicalize | filecheck %s

// CHECK-LABEL: @pads_bytes
// CHECK: tensor.pad %arg0
// CHECK: tensor<4xi8> to tensor<6xi8>
// CHECK: arith.extui
func.func @pads_bytes(%a: tensor<4xi8>) -> tensor<6xi32> {
  %filler = arith.constant 200 : i32
  %wide = arith.extui %a : tensor<4xi8> to tensor<4xi32>
  %r = tensor.pad %wide low[1] high[1] { ^bb0(%i: index): tensor.yield %filler : i32 } : tensor<4xi32> to tensor<6xi32>
  return %r : tensor<6xi32>
}

// CHECK-LABEL: @leaves_a_filler_that_is_no_byte
// CHECK: tensor<4xi32> to tensor<6xi32>
func.func @leaves_a_filler_that_is_no_byte(%a: tensor<4xi8>) -> tensor<6xi32> {
  %filler = arith.constant 200 : i32
  %wide = arith.extsi %a : tensor<4xi8> to tensor<4xi32>
  %r = tensor.pad %wide low[1] high[1] { ^bb0(%i: index): tensor.yield %filler : i32 } : tensor<4xi32> to tensor<6xi32>
  return %r : tensor<6xi32>
}
