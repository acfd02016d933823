// RUN: standalone-opt %s --lower-copies-to-loops | filecheck %s

// CHECK-LABEL: @dense_rows
// CHECK:     scf.for
// CHECK-NOT: scf.for
// CHECK:     llvm.intr.memmove
func.func @dense_rows(%a: memref<4x2x8xi32, strided<[100, 8, 1]>>, %b: memref<4x2x8xi32>) {
  memref.copy %a, %b : memref<4x2x8xi32, strided<[100, 8, 1]>> to memref<4x2x8xi32>
  return
}

// CHECK-LABEL: @every_other
// CHECK-NEXT: linalg.generic
func.func @every_other(%a: memref<8xi32, strided<[2]>>, %b: memref<8xi32>) {
  memref.copy %a, %b : memref<8xi32, strided<[2]>> to memref<8xi32>
  return
}

// CHECK-LABEL: @leaves_a_memcpy
// CHECK-NEXT: memref.copy
func.func @leaves_a_memcpy(%a: memref<?x8xi32>, %b: memref<?x8xi32>) {
  memref.copy %a, %b : memref<?x8xi32> to memref<?x8xi32>
  return
}
