// RUN: standalone-opt %s --apply-schedule=name=matmul_tile | filecheck %s --check-prefix=TILED
// RUN: standalone-opt %s --apply-schedule=name=matmul_tile --apply-schedule=name=matmul_pad | filecheck %s --check-prefix=PADDED

// TILED-LABEL: @ragged_depth
// TILED-COUNT-3: scf.for
// TILED: linalg.matmul ins({{.*}} : tensor<8x?xi8>, tensor<?x8xi8>)

// Full tiles go straight in. Only the last step of K is padded, and C never is.
// PADDED-LABEL: @ragged_depth
// PADDED-NOT: tensor.pad
// PADDED: linalg.matmul ins({{.*}} : tensor<8x8xi8>, tensor<8x8xi8>)
// PADDED: tensor<8x5xi8> to tensor<8x8xi8>
// PADDED: tensor<5x8xi8> to tensor<8x8xi8>
// PADDED-NOT: tensor.pad
// PADDED: linalg.matmul ins({{.*}} : tensor<8x8xi8>, tensor<8x8xi8>)
func.func @ragged_depth(%a: tensor<16x21xi8>, %b: tensor<21x24xi8>, %c: tensor<16x24xi32>) -> tensor<16x24xi32> {
  %r = linalg.matmul ins(%a, %b : tensor<16x21xi8>, tensor<21x24xi8>) outs(%c : tensor<16x24xi32>) -> tensor<16x24xi32>
  return %r : tensor<16x24xi32>
}

// TILED-LABEL: @left_alone
// TILED-NEXT: linalg.matvec
// PADDED-LABEL: @left_alone
// PADDED-NEXT: linalg.matvec
func.func @left_alone(%a: tensor<9x9xf32>, %x: tensor<9xf32>) -> tensor<9xf32> {
  %r = linalg.matvec ins(%a, %x : tensor<9x9xf32>, tensor<9xf32>) outs(%x : tensor<9xf32>) -> tensor<9xf32>
  return %r : tensor<9xf32>
}
