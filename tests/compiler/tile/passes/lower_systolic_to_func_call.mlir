// RUN: standalone-opt %s --lower-systolic-to-func-call | filecheck %s

// CHECK: func.func private @systolic_matmul_8x8(memref<8x8xi8, strided<[?, ?], offset: ?>>
// CHECK-NOT: func.func private

// CHECK-LABEL: @two_tiles
// CHECK: memref.cast %arg0
// CHECK: call @systolic_matmul_8x8
// CHECK: call @systolic_matmul_8x8
// CHECK-NEXT: linalg.matmul
func.func @two_tiles(%a: memref<8x8xi8>, %b: memref<8x8xi8, strided<[1, 8]>>, %c: memref<8x8xi32>) {
  "standalone.systolic_matmul"(%a, %a, %c) : (memref<8x8xi8>, memref<8x8xi8>, memref<8x8xi32>) -> ()
  "standalone.systolic_matmul"(%a, %b, %c) : (memref<8x8xi8>, memref<8x8xi8, strided<[1, 8]>>, memref<8x8xi32>) -> ()
  linalg.matmul ins(%a, %a : memref<8x8xi8>, memref<8x8xi8>) outs(%c : memref<8x8xi32>)
  return
}
