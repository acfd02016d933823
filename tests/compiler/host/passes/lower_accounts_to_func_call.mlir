// RUN: standalone-opt %s --lower-accounts-to-func-call | filecheck %s

// A program's own function of that name steps aside, and keeps its callers.
// CHECK: func.func private @systolab_account(index, index)
// CHECK: func.func private @systolab_account.1()
func.func private @systolab_account() {
  return
}

// CHECK-LABEL: @counted
// CHECK-NEXT: %[[ROW:.*]] = arith.constant 3 : index
// CHECK-NEXT: call @systolab_account(%[[ROW]], %arg0)
// CHECK-NEXT: call @systolab_account.1()
func.func @counted(%macs: index) {
  "standalone.account"(%macs) {row = 3} : (index) -> ()
  call @systolab_account() : () -> ()
  return
}
