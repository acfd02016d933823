// RUN: standalone-opt %s --convert-elementwise-to-linalg --raise-lookups | filecheck %s

// CHECK-LABEL: @square
// CHECK: "standalone.lookup"(%arg0) {{.*}}dense<"0x0001040910
// CHECK-NOT: linalg.generic
func.func @square(%x: tensor<4xi8>) -> tensor<4xi8> {
  %wide = arith.extsi %x : tensor<4xi8> to tensor<4xi32>
  %square = arith.muli %wide, %wide : tensor<4xi32>
  %y = arith.trunci %square : tensor<4xi32> to tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @two_tensors
// CHECK-NOT: standalone.lookup
func.func @two_tensors(%a: tensor<4xi8>, %b: tensor<4xi8>) -> tensor<4xi8> {
  %y = arith.muli %a, %b : tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @undefined_for_zero
// CHECK-NOT: standalone.lookup
func.func @undefined_for_zero(%x: tensor<4xi8>) -> tensor<4xi8> {
  %hundred = arith.constant dense<100> : tensor<4xi8>
  %y = arith.divsi %hundred, %x : tensor<4xi8>
  return %y : tensor<4xi8>
}
