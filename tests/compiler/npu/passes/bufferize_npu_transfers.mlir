// RUN: standalone-opt %s --bufferize-npu-transfers | filecheck %s

// CHECK-LABEL: @there_and_back
// CHECK: %[[BYTES:.*]] = arith.muli
// CHECK: %[[ADDRESS:.*]] = "standalone.npu_allocate"(%[[BYTES]])
// CHECK: %[[SOURCE:.*]] = bufferization.to_buffer %arg0 read_only : tensor<?x3xi32> to memref<?x3xi32>
// CHECK: "standalone.npu_copy_in"(%[[ADDRESS]], %[[SOURCE]])
// CHECK: %[[COPY:.*]] = memref.alloc(%arg1) : memref<?xi32>
// CHECK: "standalone.npu_copy_out"(%[[ADDRESS]], %[[COPY]])
// CHECK: bufferization.to_tensor %[[COPY]] restrict writable
func.func @there_and_back(%x: tensor<?x3xi32>, %length: index) -> tensor<?xi32> {
  %address = "standalone.npu_upload"(%x) : (tensor<?x3xi32>) -> index
  %y = "standalone.npu_download"(%address, %length) : (index, index) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// CHECK-LABEL: @host_only
// CHECK-NEXT: return %arg0
func.func @host_only(%x: tensor<3xi32>) -> tensor<3xi32> {
  return %x : tensor<3xi32>
}
