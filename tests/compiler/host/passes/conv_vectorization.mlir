// RUN: standalone-opt %s --conv-vectorization="strip-mining=8" --canonicalize | filecheck %s

// CHECK-LABEL: @strips
// CHECK:   vector.load %arg2{{.*}} vector<8xf32>
// CHECK:   vector.load %arg0{{.*}} vector<8xf32>
// CHECK:   memref.load %arg1
// CHECK:   vector.broadcast
// CHECK:   arith.mulf {{.*}} : vector<8xf32>
// CHECK:   arith.addf {{.*}} : vector<8xf32>
// CHECK:   vector.store
// CHECK:   vector.create_mask
// CHECK:   vector.maskedload %arg0
// CHECK:   vector.maskedstore
func.func @strips(%image: memref<?x?xf32>, %filter: memref<?x?xf32>, %out: memref<?x?xf32>) {
  linalg.conv_2d ins(%image, %filter : memref<?x?xf32>, memref<?x?xf32>) outs(%out : memref<?x?xf32>)
  return
}

// CHECK-LABEL: @no_tail
// CHECK:     vector.store
// CHECK-NOT: mask
func.func @no_tail(%image: memref<18xf32>, %filter: memref<3xf32>, %out: memref<16xf32>) {
  linalg.conv_1d ins(%image, %filter : memref<18xf32>, memref<3xf32>) outs(%out : memref<16xf32>)
  return
}

// CHECK-LABEL: @leaves_one_in_place_and_a_matmul
// CHECK-NEXT: linalg.conv_2d
// CHECK-NEXT: linalg.matmul
func.func @leaves_one_in_place_and_a_matmul(%a: memref<?x?xf32>, %b: memref<?x?xf32>) {
  linalg.conv_2d ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%a : memref<?x?xf32>)
  linalg.matmul ins(%a, %a : memref<?x?xf32>, memref<?x?xf32>) outs(%b : memref<?x?xf32>)
  return
}
