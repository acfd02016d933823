// RUN: standalone-opt %s --outline-loop-nests=least=2 | filecheck %s

// CHECK: @loops_0(%arg0: memref<8xi32> {llvm.noalias}, %arg1: memref<8xi32> {llvm.noalias})
// CHECK: @loops_1(%arg0: memref<8xi32>, %arg1: memref<8xi32>)
// CHECK-LABEL: @three
// CHECK: call @loops_0(%arg0, %arg1)
// CHECK: call @loops_0(%arg1, %arg0)
// CHECK: call @loops_1
func.func @three(%a: memref<8xi32>, %b: memref<8xi32>, %which: i1) {
  linalg.copy ins(%a : memref<8xi32>) outs(%b : memref<8xi32>)
  linalg.copy ins(%b : memref<8xi32>) outs(%a : memref<8xi32>)
  %either = arith.select %which, %a, %b : memref<8xi32>
  linalg.copy ins(%either : memref<8xi32>) outs(%a : memref<8xi32>)
  return
}

// CHECK-LABEL: @leaves_a_short_function
// CHECK-NEXT: linalg.copy
func.func @leaves_a_short_function(%a: memref<8xi32>, %b: memref<8xi32>) {
  linalg.copy ins(%a : memref<8xi32>) outs(%b : memref<8xi32>)
  return
}
