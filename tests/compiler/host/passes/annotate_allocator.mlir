// RUN: standalone-opt %s --annotate-allocator | filecheck %s

// CHECK: @_mlir_memref_to_llvm_alloc(i64) -> (!llvm.ptr {llvm.noalias})
llvm.func @_mlir_memref_to_llvm_alloc(i64) -> !llvm.ptr
// CHECK: @other(i64) -> !llvm.ptr
llvm.func @other(i64) -> !llvm.ptr
