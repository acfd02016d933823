// RUN: standalone-opt %s --tile-npu-weights | filecheck %s

// Two columns of each row, and then the third.
// CHECK-LABEL: @constant
// CHECK-NEXT: arith.constant dense<[1, 2, 4, 5, 3, 6]> : tensor<6xi8>
// CHECK-NEXT: "standalone.npu_upload"
// CHECK-NEXT: weights_tiled = true
func.func @constant(%a: index) {
  %weights = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %b = "standalone.npu_upload"(%weights) : (tensor<2x3xi8>) -> index
  "standalone.npu_layer"(%a, %b) {kind = "dense", height = {}, channels = 2, columns = 3, schedule = "m=1,n=2,k=2,order=mn",
      input = {buffer = "$0", c = 1}, weights = {buffer = "$1", c = 3, n = 1}, output = {buffer = "$0", n = 4}} : (index, index) -> ()
  return
}

// CHECK-LABEL: @known_at_run_time
// CHECK-NOT: weights_tiled
func.func @known_at_run_time(%a: index, %weights: tensor<2x3xi8>) {
  %b = "standalone.npu_upload"(%weights) : (tensor<2x3xi8>) -> index
  "standalone.npu_layer"(%a, %b) {kind = "dense", height = {}, channels = 2, columns = 3, schedule = "m=1,n=2,k=2,order=mn",
      input = {buffer = "$0", c = 1}, weights = {buffer = "$1", c = 3, n = 1}, output = {buffer = "$0", n = 4}} : (index, index) -> ()
  return
}
