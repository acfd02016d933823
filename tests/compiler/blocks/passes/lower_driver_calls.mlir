// RUN: standalone-opt %s --lower-driver-calls --split-input-file --verify-diagnostics | filecheck %s

// CHECK-NOT: @scale.0
// CHECK: func.func private @scale(!llvm.ptr, i64, i64, i64, f32)
// CHECK-NOT: @scale.0
func.func private @scale.0(memref<?xi16>, index, i8, i1, f32) attributes {standalone.c_function = "scale"}
func.func private @ordinary(memref<?xi16>)

// CHECK-LABEL: @calls(
// CHECK-SAME: %[[DATA:.*]]: memref<?xi16>, %[[N:.*]]: index, %[[BYTE:.*]]: i8, %[[FLAG:.*]]: i1, %[[GAIN:.*]]: f32
// CHECK: %[[INDEX:.*]] = memref.extract_aligned_pointer_as_index %[[DATA]]
// CHECK: %[[ADDRESS:.*]] = arith.index_cast %[[INDEX]] : index to i64
// CHECK: %[[POINTER:.*]] = llvm.inttoptr %[[ADDRESS]]
// CHECK: %[[COUNT:.*]] = arith.index_cast %[[N]] : index to i64
// CHECK: %[[SIGNED:.*]] = arith.extsi %[[BYTE]] : i8 to i64
// CHECK: %[[UNSIGNED:.*]] = arith.extui %[[FLAG]] : i1 to i64
// CHECK: call @scale(%[[POINTER]], %[[COUNT]], %[[SIGNED]], %[[UNSIGNED]], %[[GAIN]])
// CHECK-NEXT: call @ordinary(%[[DATA]])
func.func @calls(%data: memref<?xi16>, %n: index, %byte: i8, %flag: i1, %gain: f32) {
  call @scale.0(%data, %n, %byte, %flag, %gain) : (memref<?xi16>, index, i8, i1, f32) -> ()
  call @ordinary(%data) : (memref<?xi16>) -> ()
  return
}

// -----

func.func private @scale.0(memref<4xi16, strided<[2]>>) attributes {standalone.c_function = "scale"}

func.func @strided(%data: memref<4xi16, strided<[2]>>) {
  // expected-error @+1 {{a driver takes numbers and memrefs without a layout}}
  call @scale.0(%data) : (memref<4xi16, strided<[2]>>) -> ()
  return
}
