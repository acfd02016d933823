// RUN: standalone-opt %s --keep-operands-unsigned --stablehlo-legalize-to-linalg --convert-stablehlo-scatter-to-loops --convert-stablehlo-sort-to-loops --canonicalize | filecheck %s

// The regions are applied to scalars, so no element needs a buffer.

// CHECK-LABEL: @scatter
// CHECK: scf.for
// CHECK: scf.if
// CHECK-NOT: linalg.generic
// CHECK: arith.addf {{.*}} : f32
// CHECK-NEXT: tensor.insert
func.func @scatter(%a: tensor<9xf32>, %i: tensor<3x1xi64>, %u: tensor<3xf32>) -> tensor<9xf32> {
  %r = "stablehlo.scatter"(%a, %i, %u) ({
  ^bb0(%old: tensor<f32>, %update: tensor<f32>):
    %new = stablehlo.add %old, %update : tensor<f32>
    stablehlo.return %new : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<9xf32>, tensor<3x1xi64>, tensor<3xf32>) -> tensor<9xf32>
  return %r : tensor<9xf32>
}

// Nine elements take four passes of merging.
// CHECK-LABEL: @sort
// CHECK: scf.for {{.*}} to %c4 step
// CHECK: scf.for {{.*}} to %c9 step
// CHECK-NOT: linalg.generic
// CHECK: arith.cmpf olt, {{.*}} : f32
func.func @sort(%a: tensor<9xf32>) -> tensor<9xf32> {
  %r = "stablehlo.sort"(%a) ({
  ^bb0(%x: tensor<f32>, %y: tensor<f32>):
    %before = stablehlo.compare LT, %x, %y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %before : tensor<i1>
  }) : (tensor<9xf32>) -> tensor<9xf32>
  return %r : tensor<9xf32>
}
