// RUN: standalone-opt %s --split-input-file --verify-diagnostics

func.func @wrong_size(%a: memref<8x4xi8>, %b: memref<8x8xi8>, %c: memref<8x8xi32>) {
  // expected-error @below {{needs A to be memref<8x8xi8>, but it is memref<8x4xi8>}}
  "standalone.systolic_matmul"(%a, %b, %c) : (memref<8x4xi8>, memref<8x8xi8>, memref<8x8xi32>) -> ()
  return
}

// -----

func.func @narrow_sums(%a: memref<8x8xi8>) {
  // expected-error @below {{needs C to be memref<8x8xi32>}}
  "standalone.systolic_matmul"(%a, %a, %a) : (memref<8x8xi8>, memref<8x8xi8>, memref<8x8xi8>) -> ()
  return
}

// -----

#k = affine_map<(k) -> (k)>
#none = affine_map<(k) -> ()>
func.func @lengths_disagree(%a: tensor<5xi8>, %b: tensor<6xi8>, %z: tensor<i8>, %c: tensor<i32>) {
  // expected-error @below {{has operands that disagree on the length of loop d0}}
  %r = "standalone.contraction"(%a, %b, %z, %z, %c)
    {indexing_maps = [#k, #k, #none, #none, #none], padding = array<i64>, unsigned = array<i1: false, false>}
    : (tensor<5xi8>, tensor<6xi8>, tensor<i8>, tensor<i8>, tensor<i32>) -> tensor<i32>
  return
}

// -----

#k = affine_map<(k) -> (k)>
#none = affine_map<(k) -> ()>
func.func @wide_operand(%a: tensor<5xi32>, %z: tensor<i32>) {
  // expected-error @below {{needs lhs to hold i8 or i16}}
  %r = "standalone.contraction"(%a, %a, %z, %z, %z)
    {indexing_maps = [#k, #k, #none, #none, #none], padding = array<i64>, unsigned = array<i1: false, false>}
    : (tensor<5xi32>, tensor<5xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<i32>
  return
}

// -----

func.func @too_few_operands(%a: memref<8x8xi8>) {
  // expected-error @below {{expects exactly 3 operands}}
  "standalone.systolic_matmul"(%a) : (memref<8x8xi8>) -> ()
  return
}

// -----

func.func @short_table(%x: tensor<4xi8>) {
  // expected-error @below {{needs `table` to be a dense tensor<256xi8>}}
  %y = "standalone.lookup"(%x) {table = dense<1> : tensor<255xi8>} : (tensor<4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @no_broadcast(%a: tensor<4x2xi8>, %b: tensor<1x3xi8>) {
  // expected-error @below {{needs a and b to have one rank and to broadcast}}
  %y = "standalone.quantized_mul"(%a, %b) {a_terms = array<i64: 0, 0>, b_terms = array<i64: 0, 0>,
      clamp = array<i64: 0, 0, 255>, scale = 1.0 : f32, shift = 9} : (tensor<4x2xi8>, tensor<1x3xi8>) -> tensor<4x2xi8>
  return
}

// -----

func.func @bias_along_another_axis(%sums: tensor<4x2xi32>, %bias: tensor<4xi32>) {
  // expected-error @below {{needs a bias for each position of the last axis}}
  %y = "standalone.shift_add"(%sums, %bias) {shift = 3} : (tensor<4x2xi32>, tensor<4xi32>) -> tensor<4x2xi32>
  return
}
