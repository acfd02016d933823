// RUN: standalone-opt %s --lower-blocks-to-host --canonicalize | filecheck %s
// RUN: standalone-opt %s --pass-pipeline="builtin.module(lower-blocks-to-host, canonicalize)" | filecheck %s
// RUN: not standalone-opt %s --lower-blocks-to-host=extensions=1 2>&1 | filecheck %s --check-prefix OPTION

// OPTION: --lower-blocks-to-host has no option 'extensions'; its options: none

// The block's type becomes the type that stores it, and its operation a saturating sum.
// CHECK-LABEL: @add(
// CHECK-SAME: tensor<100xi16>
// CHECK-NOT: vec_add
// CHECK: linalg.generic
// CHECK: arith.addi
// CHECK: arith.maxsi
// CHECK: arith.minsi
// CHECK-NOT: vec_add
// CHECK: return %{{.*}} : tensor<100xi16>
!vector = tensor<100x!vec_add.q7_8>
func.func @add(%a: !vector, %b: !vector) -> !vector {
  %sum = "vec_add.add"(%a, %b) : (!vector, !vector) -> !vector
  return %sum : !vector
}

// CHECK-LABEL: @ordinary(
// CHECK-NEXT: arith.addi %{{.*}} : tensor<100xi16>
// CHECK-NEXT: return
func.func @ordinary(%a: tensor<100xi16>, %b: tensor<100xi16>) -> tensor<100xi16> {
  %sum = arith.addi %a, %b : tensor<100xi16>
  return %sum : tensor<100xi16>
}
