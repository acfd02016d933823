// RUN: standalone-opt %s --split-input-file --convert-linalg-matmul-to-systolic | filecheck %s

// CHECK-LABEL: @tile
// CHECK-NEXT: "standalone.systolic_matmul"(%arg0, %arg1, %arg2)
// CHECK-NEXT: return
func.func @tile(%a: memref<8x8xi8, strided<[21, 2], offset: ?>>, %b: memref<8x8xi8>, %c: memref<8x8xi32>) {
  linalg.matmul ins(%a, %b : memref<8x8xi8, strided<[21, 2], offset: ?>>, memref<8x8xi8>) outs(%c : memref<8x8xi32>)
  return
}

// -----

// CHECK-LABEL: @left_alone
// CHECK-NOT: standalone
// CHECK-COUNT-4: linalg.matmul
// CHECK-NOT: standalone
func.func @left_alone(%a: memref<8x8xi8>, %short: memref<4x8xi8>, %c: memref<8x8xi32>, %d: memref<4x8xi32>,
                      %f: memref<8x8xf32>) {
  linalg.matmul ins(%short, %a : memref<4x8xi8>, memref<8x8xi8>) outs(%d : memref<4x8xi32>)
  linalg.matmul ins(%f, %f : memref<8x8xf32>, memref<8x8xf32>) outs(%f : memref<8x8xf32>)
  linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
    ins(%a, %a : memref<8x8xi8>, memref<8x8xi8>) outs(%c : memref<8x8xi32>)
  linalg.matmul
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
    ins(%a, %a : memref<8x8xi8>, memref<8x8xi8>) outs(%c : memref<8x8xi32>)
  return
}
