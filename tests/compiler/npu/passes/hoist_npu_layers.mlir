// RUN: standalone-opt %s --hoist-npu-layers | filecheck %s

// The first layer needs nothing of the host's work, and the second needs its result.
// CHECK: "standalone.npu_upload"(%arg0)
// CHECK: "standalone.account"{{.*}}row = 1
// CHECK: "standalone.npu_allocate"
// CHECK: "standalone.npu_layer"
// CHECK: arith.addi
// CHECK: "standalone.npu_upload"
// CHECK: "standalone.account"{{.*}}row = 2
// CHECK: "standalone.npu_layer"
func.func @f(%a: tensor<8x8xi8>) attributes {standalone.npu_recorded} {
  %size = arith.constant 256 : index
  %in = "standalone.npu_upload"(%a) : (tensor<8x8xi8>) -> index
  %twice = arith.addi %a, %a : tensor<8x8xi8>
  %made = "standalone.npu_upload"(%twice) : (tensor<8x8xi8>) -> index
  "standalone.account"(%size) {row = 1} : (index) -> ()
  %out = "standalone.npu_allocate"(%size) : (index) -> index
  "standalone.npu_layer"(%in, %out) {kind = "sum", height = {outputs = 8, length = 8}, columns = 8,
      input = {buffer = "$0", y = 8, n = 1}, output = {buffer = "$1", y = 32, n = 4}} : (index, index) -> ()
  "standalone.account"(%size) {row = 2} : (index) -> ()
  "standalone.npu_layer"(%made, %out) {kind = "sum", height = {outputs = 8, length = 8}, columns = 8,
      input = {buffer = "$0", y = 8, n = 1}, output = {buffer = "$1", y = 32, n = 4}} : (index, index) -> ()
  return
}
