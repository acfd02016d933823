// RUN: standalone-opt %s --target npu --choose-npu-schedules | filecheck %s
// RUN: standalone-opt %s --target npu --set accumulator_kib=4 --set scratchpad_kib=4 --choose-npu-schedules | filecheck %s --check-prefix=SMALL
// RUN: not standalone-opt %s --choose-npu-schedules 2>&1 | filecheck %s --check-prefix=TILE

// TILE: this pass is for the npu

// One row of A meets all of B, in the largest pieces that rotate through the bank.
// CHECK-LABEL: @matvec
// CHECK: "standalone.claim"{{.*}}predicted_cycles_alone = "{{[0-9]+}}", schedule =
// CHECK-NEXT: schedule = "m=1,n={{[0-9]+}},k={{[0-9]+}},order=mn"
// SMALL-LABEL: @matvec
// SMALL: "standalone.npu_layer"{{.*}}schedule = "m=1,n={{(16|32|64)}},k={{(16|32|64)}},order=mn"
func.func @matvec(%a: index, %b: index, %c: index, %macs: index) {
  "standalone.claim"(%macs) {accelerator = "npu", details = {}, operandSegmentSizes = array<i32: 1>} : (index) -> ()
  "standalone.npu_layer"(%a, %b, %c) {kind = "dense", height = {}, channels = 2048, columns = 1024,
      input = {buffer = "$0", c = 1}, weights = {buffer = "$1", c = 1024, n = 1}, output = {buffer = "$2", n = 4}} : (index, index, index) -> ()
  return
}

// CHECK-LABEL: @already_chosen
// CHECK: schedule = "m=1,n=3,k=5,order=nm"
func.func @already_chosen(%a: index) {
  "standalone.npu_layer"(%a) {kind = "dense", height = {}, channels = 8, columns = 8, schedule = "m=1,n=3,k=5,order=nm",
      input = {buffer = "$0", c = 1}, weights = {buffer = "$0", c = 8, n = 1}, output = {buffer = "$0", n = 4}} : (index) -> ()
  return
}
