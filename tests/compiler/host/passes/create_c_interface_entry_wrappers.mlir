// RUN: standalone-opt %s --create-c-interface-entry-wrappers --create-c-interface-entry-wrappers | filecheck %s

// CHECK-LABEL: func.func @fixed_entry(%arg0: memref<4xi8>, %arg1: f32, %arg2: memref<4xi8>, %arg3: memref<f32>)
// CHECK-SAME: llvm.emit_c_interface
// CHECK-NEXT: %[[R:.*]]:2 = call @fixed(%arg0, %arg1)
// CHECK-NEXT: memref.copy %[[R]]#0, %arg2
// CHECK-NEXT: memref.store %[[R]]#1, %arg3[]
func.func @fixed(%a: memref<4xi8>, %x: f32) -> (memref<4xi8>, f32) {
  return %a, %x : memref<4xi8>, f32
}

// CHECK-LABEL: func.func @any_size_entry(%arg0: memref<?xi32>, %arg1: !llvm.ptr)
// CHECK: call @systolab_size_result(%arg1
// CHECK: memref.copy
func.func @"any size"(%a: memref<?xi32>) -> memref<?xi32> {
  return %a : memref<?xi32>
}

// Neither a private function nor a wrapper is wrapped.
// CHECK-NOT: _entry
func.func private @helper() {
  return
}
