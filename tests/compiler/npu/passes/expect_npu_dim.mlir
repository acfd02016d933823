// RUN: standalone-opt %s --target npu --set dim=4 --expect-npu-dim | filecheck %s

// CHECK-LABEL: func.func @commands
// CHECK-NEXT: %[[DIM:.*]] = arith.constant 4 : index
// CHECK-NEXT: call @npu_expect_dim(%[[DIM]])
func.func @commands() -> index {
  %slot = "standalone.npu_reserve"() {space = "weights", size = 40} : () -> index
  return %slot : index
}

// CHECK-LABEL: func.func @host_only
// CHECK-NEXT: return
func.func @host_only() {
  return
}
