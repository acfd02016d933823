// RUN: standalone-opt %s --target npu --choose-npu-streams | filecheck %s

// CHECK: func.func @static({{.*}}) attributes {standalone.npu_recorded}
func.func @static(%a: tensor<8x8xi8>) {
  %size = arith.constant 256 : index
  %in = "standalone.npu_upload"(%a) : (tensor<8x8xi8>) -> index
  %out = "standalone.npu_allocate"(%size) : (index) -> index
  "standalone.npu_layer"(%in, %out) {kind = "sum", height = {outputs = 8, length = 8}, columns = 8, schedule = "m=8,n=8",
      input = {buffer = "$0", y = 8, n = 1}, output = {buffer = "$1", y = 32, n = 4}} : (index, index) -> ()
  return
}

// CHECK-LABEL: func.func @run_time_zero_point
// CHECK-NOT: npu_recorded
func.func @run_time_zero_point(%a: tensor<8x8xi8>, %zero: index) {
  %size = arith.constant 256 : index
  %in = "standalone.npu_upload"(%a) : (tensor<8x8xi8>) -> index
  %out = "standalone.npu_allocate"(%size) : (index) -> index
  "standalone.npu_layer"(%in, %out, %zero) {kind = "sum", height = {outputs = 8, length = 8}, columns = 8, schedule = "m=8,n=8",
      input = {buffer = "$0", y = 8, n = 1}, output = {buffer = "$1", y = 32, n = 4}, input_zero = "$2"} : (index, index, index) -> ()
  return
}
