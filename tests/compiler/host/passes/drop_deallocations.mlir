// RUN: standalone-opt %s --drop-deallocations | filecheck %s

// CHECK:      memref.alloc
// CHECK-NEXT: return
func.func @keeps_the_allocation() {
  %m = memref.alloc() : memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  return
}
