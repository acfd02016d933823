// RUN: standalone-opt %s --free-npu-buffers | filecheck %s

// CHECK-LABEL: @after_the_last_use
// CHECK: %[[OUTER:.*]] = "standalone.npu_allocate"
// CHECK: scf.for
// CHECK: %[[INNER:.*]] = "standalone.npu_allocate"
// CHECK-NEXT: "standalone.npu_copy_in"(%[[INNER]]
// CHECK-NEXT: "standalone.npu_free"(%[[INNER]])
// CHECK-NEXT: "standalone.npu_copy_in"(%[[OUTER]]
// CHECK-NEXT: }
// CHECK-NEXT: "standalone.npu_free"(%[[OUTER]])
func.func @after_the_last_use(%buffer: memref<8xi8>, %size: index) {
  %outer = "standalone.npu_allocate"(%size) : (index) -> index
  scf.for %i = %size to %size step %size {
    %inner = "standalone.npu_allocate"(%size) : (index) -> index
    "standalone.npu_copy_in"(%inner, %buffer) : (index, memref<8xi8>) -> ()
    "standalone.npu_copy_in"(%outer, %buffer) : (index, memref<8xi8>) -> ()
  }
  return
}

// CHECK-LABEL: @freed_already
// CHECK: "standalone.npu_free"
// CHECK-NEXT: return
func.func @freed_already(%size: index) {
  %address = "standalone.npu_allocate"(%size) : (index) -> index
  "standalone.npu_free"(%address) : (index) -> ()
  return
}

// The host must not copy into %a while the layer is queued. After the drain it may copy into %b.
// CHECK-LABEL: @held_past_the_hosts_copies
// CHECK: %[[A:.*]] = "standalone.npu_allocate"
// CHECK: %[[B:.*]] = "standalone.npu_allocate"
// CHECK: "standalone.npu_layer"
// CHECK-NEXT: "standalone.npu_copy_in"(%arg2
// CHECK-NEXT: "standalone.npu_free"(%[[A]])
// CHECK-NEXT: "standalone.npu_copy_out"(%[[B]]
// CHECK-NEXT: "standalone.npu_free"(%[[B]])
// CHECK-NEXT: "standalone.npu_copy_in"(%arg2
func.func @held_past_the_hosts_copies(%buffer: memref<8xi8>, %size: index, %other: index) {
  %a = "standalone.npu_allocate"(%size) : (index) -> index
  %b = "standalone.npu_allocate"(%size) : (index) -> index
  "standalone.npu_layer"(%a, %b) {kind = "sum", height = {}, columns = 2,
      input = {buffer = "$0", n = 1}, output = {buffer = "$1", n = 4}} : (index, index) -> ()
  "standalone.npu_copy_in"(%other, %buffer) : (index, memref<8xi8>) -> ()
  "standalone.npu_copy_out"(%b, %buffer) : (index, memref<8xi8>) -> ()
  "standalone.npu_copy_in"(%other, %buffer) : (index, memref<8xi8>) -> ()
  return
}
