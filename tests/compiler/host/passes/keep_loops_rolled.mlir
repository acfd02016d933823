// RUN: standalone-opt %s --keep-loops-rolled | filecheck %s

// CHECK-LABEL: @around_a_long_loop
// CHECK:      memref.store
// CHECK-NEXT: }{{$}}
// CHECK-NEXT: } {loop_annotation =
func.func @around_a_long_loop(%a: memref<3x116xi8>, %x: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c116 = arith.constant 116 : index
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c116 step %c1 {
      memref.store %x, %a[%i, %j] : memref<3x116xi8>
    }
  }
  return
}

// CHECK-LABEL: @leaves_a_small_window
// CHECK-NOT: loop_annotation
func.func @leaves_a_small_window(%a: memref<3x3xi8>, %x: i8) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 {
    scf.for %j = %c0 to %c3 step %c1 {
      memref.store %x, %a[%i, %j] : memref<3x3xi8>
    }
  }
  return
}
