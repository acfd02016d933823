// RUN: standalone-opt %s --convert-contractions-to-linalg | filecheck %s

// CHECK-LABEL: @padded
// CHECK: %[[BORDER:.*]] = tensor.extract %arg2[]
// CHECK: tensor.pad %arg0 low[2] high[0]
// CHECK: tensor.yield %[[BORDER]]
// CHECK: linalg.generic {{.*}} iterator_types = ["parallel", "reduction"]
// CHECK-COUNT-2: arith.extui
// CHECK: arith.subi
// CHECK: arith.extsi
// CHECK-NOT: arith.subi
// CHECK: arith.muli
// CHECK: linalg.dot
func.func @padded(%x: tensor<5xi8>, %w: tensor<3xi8>, %zx: tensor<i8>, %y: tensor<5xi32>, %s: tensor<i32>) -> tensor<i32> {
  %zw = arith.constant dense<0> : tensor<i8>
  %r = "standalone.contraction"(%x, %w, %zx, %zw, %y) {
    indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> ()>,
                     affine_map<(i, k) -> ()>, affine_map<(i, k) -> (i)>],
    padding = array<i64: 2, 0>, unsigned = array<i1: true, false>
  } : (tensor<5xi8>, tensor<3xi8>, tensor<i8>, tensor<i8>, tensor<5xi32>) -> tensor<5xi32>
  %t = linalg.dot ins(%r, %r : tensor<5xi32>, tensor<5xi32>) outs(%s : tensor<i32>) -> tensor<i32>
  return %t : tensor<i32>
}
