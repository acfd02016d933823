// RUN: standalone-opt %s --lower-npu-to-func-call --canonicalize | filecheck %s

// CHECK-LABEL: func.func @commands
// CHECK: %[[SLOT:.*]] = call @npu_reserve(%c1, %c40)
// CHECK: call @npu_load(%c1, %[[SLOT]], %c0, %c8, %arg0, %c0, %c99, %c1, %c5, %c8)
// CHECK: %[[FLAGS:.*]] = affine.apply #{{.*}}%arg1
// CHECK: call @npu_matmul(%[[FLAGS]], %c0, %c3, %c5, %c8, %c0, %c5, %c1, %c0, %[[SLOT]], %c8, %c1, %c0)
// CHECK-NEXT: call @npu_store_steps(%c0, %c3, %c1, %c8, %arg0, %c99, %c0, %c4)
// CHECK-NEXT: call @npu_step_bias(%[[SLOT]], %c0)
// CHECK-NEXT: call @npu_step_requantize(%c40, %c1)
// CHECK-NEXT: call @npu_step_clamp(%c3, %c5, %c99)
// CHECK-NEXT: call @npu_store_steps(%c0, %c3, %c1, %c8, %arg0, %c0, %c0, %c1)
func.func @commands(%address: index, %again: index) {
  %slot = "standalone.npu_reserve"() {space = "weights", size = 40} : () -> index
  "standalone.npu_load"(%slot, %address) {bank = "weights", offset = "$0", address = "$1", bytes = 8, rows = 5,
      row_stride = 99, row_pitch = 8} : (index, index) -> ()
  "standalone.npu_matmul"(%slot, %again) {accumulator = 0, m = 3, k = 5, n = 8, a = 0, a_m_pitch = 5, a_k_pitch = 1,
      b = "$0", b_k_pitch = 8, b_n_pitch = 1, accumulate = "$1", flags = "input_unsigned|weight_unsigned"} : (index, index) -> ()
  "standalone.npu_store"(%address) {accumulator = 0, address = "$0", height = 3, width = 1, columns = 8, y_stride = 99,
      column_stride = 4} : (index) -> ()
  "standalone.npu_store"(%address, %slot) {accumulator = 0, address = "$0", height = 3, width = 1, columns = 8, column_stride = 1,
      steps = [{step = "bias", address = "$1"},
               {step = "requantize", scale = 40, per_column = true}, {step = "clamp", zero = 3, low = 5, high = 99}]} : (index, index) -> ()
  return
}

// CHECK-LABEL: func.func @copies
// CHECK: call @npu_copy_in(%arg0, %{{.*}}, %c24) : (index, !llvm.ptr, index)
// CHECK: call @npu_copy_out(%{{.*}}, %arg0, %c24) : (!llvm.ptr, index, index)
// CHECK: memref.copy
func.func @copies(%address: index, %buffer: memref<2x3xi32>, %other: memref<2x3xi32>) {
  "standalone.npu_copy_in"(%address, %buffer) : (index, memref<2x3xi32>) -> ()
  "standalone.npu_copy_out"(%address, %buffer) : (index, memref<2x3xi32>) -> ()
  memref.copy %buffer, %other : memref<2x3xi32> to memref<2x3xi32>
  return
}
