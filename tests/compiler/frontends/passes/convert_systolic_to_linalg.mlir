// RUN: standalone-opt %s --convert-systolic-to-linalg | filecheck %s

// CHECK-LABEL: @tile
// CHECK-NEXT: linalg.matmul ins(%arg0, %arg0 : memref<8x8xi8>, memref<8x8xi8>) outs(%arg1 : memref<8x8xi32>)
// CHECK-NEXT: memref.copy
func.func @tile(%a: memref<8x8xi8>, %c: memref<8x8xi32>, %macs: index) {
  "standalone.account"(%macs) {row = 0} : (index) -> ()
  "standalone.systolic_matmul"(%a, %a, %c) : (memref<8x8xi8>, memref<8x8xi8>, memref<8x8xi32>) -> ()
  memref.copy %a, %a : memref<8x8xi8> to memref<8x8xi8>
  return
}
