// RUN: standalone-opt %s --lower-requirements | filecheck %s

// CHECK: @message.0("a%%b.mlir:3:4: 100%% of {x} is %lld\00")
// CHECK-LABEL: @checks
// CHECK: scf.if
// CHECK:   llvm.call @systolab_refuse
func.func @checks(%ok: i1, %n: index) {
  "standalone.require"(%ok, %n) {message = "100% of {{x}} is {}"} : (i1, index) -> () loc("a%b.mlir":3:4)
  return
}

// CHECK-LABEL: @leaves_the_rest
// CHECK-NEXT: return
func.func @leaves_the_rest() {
  return
}
