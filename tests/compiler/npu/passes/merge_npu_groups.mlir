// RUN: standalone-opt %s --target npu --merge-npu-groups | filecheck %s
// RUN: standalone-opt %s --target npu --set depthwise_unit=false --merge-npu-groups | filecheck %s --check-prefix=OFF

// OFF-NOT: multiplier

// 24 channels have two filters each.
// CHECK-LABEL: @side_by_side
// CHECK-NEXT: columns = 48 {{.*}} kind = "depthwise", multiplier = 2
func.func @side_by_side(%a: index) {
  "standalone.npu_layer"(%a) {kind = "dense", columns = 2, repeats = [24],
      height = {outputs = 8, length = 10, taps = 3}, width = {outputs = 8, length = 10, taps = 3},
      input = {buffer = "$0", y = 240, x = 24, repeats = [1]}, weights = {buffer = "$0", tap = 48, n = 1, repeats = [2]},
      output = {buffer = "$0", y = 1536, x = 192, n = 4, repeats = [8]}} : (index) -> ()
  return
}

// Each group's results are an image of their own.
// CHECK-LABEL: @apart
// CHECK-NEXT: kind = "dense"
func.func @apart(%a: index) {
  "standalone.npu_layer"(%a) {kind = "dense", columns = 2, repeats = [24],
      height = {outputs = 8, length = 10, taps = 3}, width = {outputs = 8, length = 10, taps = 3},
      input = {buffer = "$0", y = 240, x = 24, repeats = [1]}, weights = {buffer = "$0", tap = 48, n = 1, repeats = [2]},
      output = {buffer = "$0", y = 64, x = 8, n = 4, repeats = [512]}} : (index) -> ()
  return
}
