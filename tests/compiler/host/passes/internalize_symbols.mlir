// RUN: standalone-opt %s --internalize-symbols | filecheck %s

// CHECK: func.func private @expf(f32)
func.func private @expf(f32) -> f32

// CHECK: func.func @program.main() attributes {llvm.linkage = #llvm.linkage<internal>}
func.func @main() {
  return
}

// CHECK: func.func @main_entry() attributes {llvm.emit_c_interface}
// CHECK-NEXT: call @program.main()
func.func @main_entry() attributes {llvm.emit_c_interface} {
  call @main() : () -> ()
  return
}
