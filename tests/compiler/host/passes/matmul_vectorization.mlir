// RUN: standalone-opt %s --matmul-vectorization="strip-mining=16 min-work=100" --cse | filecheck %s

// CHECK-LABEL: @four_rows_share_a_load
// CHECK:         scf.for {{.*}} -> (vector<16xf32>, vector<16xf32>, vector<16xf32>, vector<16xf32>)
// CHECK:         vector.load %arg1
// CHECK-NOT:     vector.load
// CHECK-COUNT-4: vector.store
func.func @four_rows_share_a_load(%a: memref<8x5xf32>, %b: memref<5x32xf32>, %c: memref<8x32xf32>) {
  linalg.matmul ins(%a, %b : memref<8x5xf32>, memref<5x32xf32>) outs(%c : memref<8x32xf32>)
  return
}

// CHECK-LABEL: @leaves_a_small_one_and_a_sum_along_the_row
// CHECK-NEXT: linalg.matmul
// CHECK-NEXT: linalg.matvec
func.func @leaves_a_small_one_and_a_sum_along_the_row(
    %a: memref<2x2xf32>, %c: memref<2x2xf32>, %m: memref<64x64xf32>, %x: memref<64xf32>, %y: memref<64xf32>) {
  linalg.matmul ins(%a, %a : memref<2x2xf32>, memref<2x2xf32>) outs(%c : memref<2x2xf32>)
  linalg.matvec ins(%m, %x : memref<64x64xf32>, memref<64xf32>) outs(%y : memref<64xf32>)
  return
}
