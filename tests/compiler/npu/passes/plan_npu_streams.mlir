// RUN: standalone-opt %s --target npu --plan-npu-streams | filecheck %s
// RUN: standalone-opt %s --target npu --plan-npu-streams --convert-npu-layers-to-commands --record-npu-streams | filecheck %s --check-prefix=RECORDED

// The host changes its argument before the layer has run, so the layer reads a copy. Its result needs none.
// CHECK: func.func private @f.layers()
// CHECK: "standalone.npu_layer"
// CHECK-NEXT: "standalone.npu_end_part"() {ending = "drained"}
// CHECK: func.func @f(
// CHECK: %[[ARENA:.*]] = "standalone.npu_stream_open"
// CHECK: %[[COPY:.*]] = memref.view %[[ARENA]]
// CHECK-NEXT: memref.copy %arg0, %[[COPY]]
// CHECK-NEXT: "standalone.npu_stream_submit"
// CHECK-NEXT: linalg.fill
// CHECK: %[[SUMS:.*]] = memref.view %[[ARENA]]
// CHECK-NEXT: "standalone.npu_stream_wait"
// CHECK-NEXT: "standalone.npu_stream_close"
// CHECK-NEXT: memref.load %[[SUMS]]
// CHECK-NEXT: return

// RECORDED-NOT: @f.layers
// RECORDED: memref.global "private" constant @f.commands : memref<448xi8>
// RECORDED: call @npu_stream_open
// RECORDED: call @npu_stream_submit
// RECORDED: call @npu_stream_wait
func.func @f(%a: memref<8x8xi8>, %byte: i8, %i: index) -> i32 attributes {standalone.npu_recorded} {
  %c64 = arith.constant 64 : index
  %c256 = arith.constant 256 : index
  %in = "standalone.npu_allocate"(%c64) : (index) -> index
  %out = "standalone.npu_allocate"(%c256) : (index) -> index
  "standalone.npu_copy_in"(%in, %a) : (index, memref<8x8xi8>) -> ()
  "standalone.npu_layer"(%in, %out) {kind = "sum", height = {outputs = 8, length = 8}, columns = 8, schedule = "m=8,n=8",
      input = {buffer = "$0", y = 8, n = 1}, output = {buffer = "$1", y = 32, n = 4}} : (index, index) -> ()
  linalg.fill ins(%byte : i8) outs(%a : memref<8x8xi8>)
  %sums = memref.alloc() : memref<64xi32>
  "standalone.npu_copy_out"(%out, %sums) : (index, memref<64xi32>) -> ()
  %sum = memref.load %sums[%i] : memref<64xi32>
  memref.dealloc %sums : memref<64xi32>
  return %sum : i32
}

// CHECK-LABEL: func.func @not_marked
// CHECK-NEXT: "standalone.npu_allocate"
func.func @not_marked(%size: index) {
  %address = "standalone.npu_allocate"(%size) : (index) -> index
  return
}
