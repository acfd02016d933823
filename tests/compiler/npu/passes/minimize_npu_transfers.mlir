// RUN: standalone-opt %s --minimize-npu-transfers --mlir-print-debuginfo --mlir-print-local-scope | filecheck %s

// A result that only the npu reads stays where it is, through a reshape. The input and the output are copied for free.
// CHECK-LABEL: @between_layers
// CHECK-NEXT: %[[ADDRESS:.*]] = "standalone.npu_upload"(%arg0){{.*}}claimed
// CHECK-NEXT: "standalone.npu_download"(%[[ADDRESS]]){{.*}}claimed
// CHECK-NEXT: return
func.func @between_layers(%x: tensor<2x3xi8>) -> tensor<6xi8> {
  %first = "standalone.npu_upload"(%x) : (tensor<2x3xi8>) -> index
  %y = "standalone.npu_download"(%first) : (index) -> tensor<2x3xi8>
  %flat = tensor.collapse_shape %y [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
  %second = "standalone.npu_upload"(%flat) : (tensor<6xi8>) -> index
  %z = "standalone.npu_download"(%second) : (index) -> tensor<6xi8>
  return %z : tensor<6xi8>
}

// What a loop does not change is copied before it. The copies around the host's work in it are listed.
// CHECK-LABEL: @in_a_loop
// CHECK-NEXT: "standalone.npu_upload"(%arg0){{.*}}claimed
// CHECK: scf.for
// CHECK-NEXT: "standalone.npu_download"{{.*}}copy from DMA memory
// CHECK-NEXT: arith.addi
// CHECK-NEXT: "standalone.npu_upload"{{.*}}copy to DMA memory
func.func @in_a_loop(%x: tensor<6xi8>, %count: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %i = %zero to %count step %one {
    %first = "standalone.npu_upload"(%x) : (tensor<6xi8>) -> index
    %y = "standalone.npu_download"(%first) : (index) -> tensor<6xi8>
    %twice = arith.addi %y, %y : tensor<6xi8>
    %second = "standalone.npu_upload"(%twice) : (tensor<6xi8>) -> index
  }
  return
}

// CHECK-LABEL: @strided
// CHECK: "standalone.claim"{{.*}}gather
func.func @strided(%view: memref<6xi8, strided<[2]>>) {
  %x = bufferization.to_tensor %view restrict : memref<6xi8, strided<[2]>> to tensor<6xi8>
  %address = "standalone.npu_upload"(%x) : (tensor<6xi8>) -> index
  return
}
