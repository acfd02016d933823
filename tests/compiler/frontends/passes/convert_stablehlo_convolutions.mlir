// RUN: standalone-opt %s --convert-stablehlo-convolutions --mlir-print-local-scope | filecheck %s

// CHECK: linalg.generic {{.*}} -> (d0, d3 + d4 * 2, d2)>
// CHECK: stablehlo.convolution(%arg1, %arg1)
func.func @integers_but_not_floats(%i: tensor<1x5x1xi8>, %f: tensor<1x1x1xf32>, %w: tensor<3x1x1xi8>) -> (tensor<1x1x1xi32>, tensor<1x1x1xf32>) {
  %p = stablehlo.convolution(%i, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {rhs_dilate = [2]}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x5x1xi8>, tensor<3x1x1xi8>) -> tensor<1x1x1xi32>
  %q = stablehlo.convolution(%f, %f) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x1xf32>, tensor<1x1x1xf32>) -> tensor<1x1x1xf32>
  return %p, %q : tensor<1x1x1xi32>, tensor<1x1x1xf32>
}
