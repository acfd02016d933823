// RUN: standalone-opt %s --split-input-file --verify-diagnostics

func.func @part_of_a_row(%x: tensor<4x9xi8>, %mask: tensor<4x1xi32>) {
  // expected-error @below {{needs a mask of whole rows that broadcasts to [4, 9]}}
  %y = "standalone.softmax"(%x, %mask)
    {value_terms = array<i64: 0, 0, 0>, scale = 1.0 : f32, offset = 0 : i64, clamp = array<i64: 0, 0, 255>}
    : (tensor<4x9xi8>, tensor<4x1xi32>) -> tensor<4x9xi8>
  return
}

// -----

func.func @no_axis(%x: tensor<i8>) {
  // expected-error @below {{needs its values to have an axis and not to be empty}}
  %y = "standalone.softmax"(%x)
    {value_terms = array<i64: 0, 0, 0>, scale = 1.0 : f32, offset = 0 : i64, clamp = array<i64: 0, 0, 255>}
    : (tensor<i8>) -> tensor<i8>
  return
}

// -----

func.func @too_few_weights(%x: tensor<4x9xi8>, %weights: tensor<4xi32>) {
  // expected-error @below {{needs a weight for each position of the last axis}}
  %y = "standalone.norm"(%x, %weights)
    {value_terms = array<i64: 0, 0, 9>, terms = array<i64: 1, 0, 1, 20>, clamp = array<i64: 0, 0, 255>}
    : (tensor<4x9xi8>, tensor<4xi32>) -> tensor<4x9xi8>
  return
}

// -----

func.func @zero_point_of_sums(%x: tensor<4x9xi32>, %scale: tensor<f32>) {
  // expected-error @below {{needs i32 values to be signed, and to have no zero point}}
  %y = "standalone.wide_sum"(%x, %scale) {value_terms = array<i64: 0, 3, 0>, residual_terms = array<i64: 0, 0, 0, 0>}
    : (tensor<4x9xi32>, tensor<f32>) -> tensor<4x9xi32>
  return
}
