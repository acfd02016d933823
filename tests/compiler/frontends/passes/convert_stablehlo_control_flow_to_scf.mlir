// RUN: standalone-opt %s --convert-stablehlo-control-flow-to-scf | filecheck %s

// CHECK:      tensor.extract %arg0[]
// CHECK-NEXT: scf.if
// CHECK-NEXT:   stablehlo.negate
// CHECK-NEXT:   scf.yield
func.func @the_branch_but_not_its_work(%which: tensor<i1>, %a: tensor<2xi32>) -> tensor<2xi32> {
  %r = "stablehlo.if"(%which) ({
    %negated = stablehlo.negate %a : tensor<2xi32>
    stablehlo.return %negated : tensor<2xi32>
  }, {
    stablehlo.return %a : tensor<2xi32>
  }) : (tensor<i1>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
