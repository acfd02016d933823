// RUN: standalone-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{needs the field `bytes`}}
"standalone.npu_load"() {bank = "inputs", offset = 0, address = 0} : () -> ()

// -----

// expected-error @+1 {{has no field `colour`; its fields: bank, offset}}
"standalone.npu_load"() {bank = "inputs", offset = 0, address = 0, bytes = 1, colour = 2} : () -> ()

// -----

// expected-error @+1 {{needs `bytes` to be an integer, or "$N" for its operand N}}
"standalone.npu_load"() {bank = "inputs", offset = 0, address = 0, bytes = "$0"} : () -> ()

// -----

// expected-error @+1 {{needs `rows` to be 0 to 65535, but it is 65536}}
"standalone.npu_load"() {bank = "inputs", offset = 0, address = 0, bytes = 1, rows = 65536} : () -> ()

// -----

// expected-error @+1 {{needs `row_pitch` not to be negative}}
"standalone.npu_load"() {bank = "inputs", offset = 0, address = 0, bytes = 1, row_pitch = -1} : () -> ()

// -----

// expected-error @+1 {{cannot load into the accumulators}}
"standalone.npu_load"() {bank = "accumulators", offset = 0, address = 0, bytes = 1} : () -> ()

// -----

// expected-error @+1 {{needs `space` to be one of "inputs", "weights"}}
%0 = "standalone.npu_reserve"() {space = "cache", size = 1} : () -> index

// -----

// expected-error @+1 {{needs a positive size}}
%0 = "standalone.npu_reserve"() {space = "inputs", size = 0} : () -> index

// -----

// expected-error @+1 {{needs as many channels as columns, unless it is dense}}
"standalone.npu_convolve"() {kind = "max", accumulator = 0, out_height = 1, out_width = 1, columns = 2, channels = 3} : () -> ()

// -----

// expected-error @+1 {{needs `high` of clamp to be 5 to 255, but it is 4}}
"standalone.npu_store"() {steps = [{step = "clamp", low = 5, high = 4}], accumulator = 0, address = 0, height = 1, width = 1, columns = 1, column_stride = 1} : () -> ()

// -----

// expected-error @+1 {{needs add or multiply}}
"standalone.npu_store"() {steps = [{step = "narrow"}], accumulator = 0, address = 0, height = 1, width = 1, columns = 1, column_stride = 1} : () -> ()

// -----

// expected-error @+1 {{needs its steps in the order shift,}}
"standalone.npu_store"() {steps = [{step = "requantize"}, {step = "bias"}], accumulator = 0, address = 0, height = 1, width = 1, columns = 1, column_stride = 1} : () -> ()

// -----

// expected-error @+1 {{needs each `step` to be one of "shift",}}
"standalone.npu_store"() {steps = [{step = "polish"}], accumulator = 0, address = 0, height = 1, width = 1, columns = 1, column_stride = 1} : () -> ()

// -----

// expected-error @+1 {{cannot reach its output with these strides}}
"standalone.npu_layer"() {kind = "sum", height = {}, columns = 4, input = {buffer = 0, n = 1}, output = {buffer = 0, n = 8}} : () -> ()

// -----

// expected-error @+1 {{needs weights unless it is a pool}}
"standalone.npu_layer"() {kind = "sum", height = {}, columns = 4, input = {buffer = 0, n = 1}, output = {buffer = 0, n = 4}, weights = {buffer = 0}} : () -> ()

// -----

// expected-error @+1 {{needs each operand to have a stride for each repeat}}
"standalone.npu_layer"() {kind = "sum", height = {}, columns = 4, input = {buffer = 0, n = 1}, output = {buffer = 0, n = 4}, repeats = [2]} : () -> ()

// -----

// expected-error @+1 {{'k=2' must set one of m, n, order}}
"standalone.npu_layer"() {kind = "sum", height = {}, columns = 4, input = {buffer = 0, n = 1}, output = {buffer = 0, n = 4}, schedule = "k=2"} : () -> ()

// -----

func.func @strided(%address: index, %view: memref<4xi8, strided<[2]>>) {
  // expected-error @+1 {{needs a memref with the identity layout}}
  "standalone.npu_copy_in"(%address, %view) : (index, memref<4xi8, strided<[2]>>) -> ()
  return
}

// -----

func.func @no_size(%address: index) {
  // expected-error @+1 {{a size for each `?` of its shape}}
  %0 = "standalone.npu_download"(%address) : (index) -> tensor<?xi8>
  return
}
