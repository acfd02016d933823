// RUN: standalone-opt %s --flatten-large-constants | filecheck %s

// CHECK: @large({{.*}} : !llvm.array<1024 x i8>
llvm.mlir.global private constant @large(dense<7> : tensor<256xi32>) : !llvm.array<256 x i32>
// CHECK: @zeros({{.*}} : !llvm.array<256 x i32>
llvm.mlir.global private constant @zeros(dense<0> : tensor<256xi32>) : !llvm.array<256 x i32>
// CHECK: @small({{.*}} : !llvm.array<2 x i32>
llvm.mlir.global private constant @small(dense<[1, 2]> : tensor<2xi32>) : !llvm.array<2 x i32>
