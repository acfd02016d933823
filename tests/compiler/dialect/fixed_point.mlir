// RUN: standalone-opt %s --split-input-file --verify-diagnostics

func.func @shift(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{needs shifts of 1 to 62}}
  %r = "standalone.rescale"(%x) {terms = array<i64: 0, 0, 0, 0>, multipliers = array<i64: 5>, shifts = array<i64: 63>, clamp = array<i64>} : (tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

func.func @channels(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{needs one multiplier, or one for each position of the last axis}}
  %r = "standalone.rescale"(%x) {terms = array<i64: 0, 0, 0, 0>, multipliers = array<i64: 5, 6>, shifts = array<i64: 3, 3>, clamp = array<i64>} : (tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

func.func @addend(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error @+1 {{needs an input of bytes for a zero point, a left shift or an addend}}
  %r = "standalone.rescale"(%x, %x) {terms = array<i64: 0, 0, 0, 0>, multipliers = array<i64: 5>, shifts = array<i64: 3>, clamp = array<i64>} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// -----

func.func @product(%a: tensor<4xi8>, %b: tensor<3xi8>) -> tensor<4xi32> {
  // expected-error @+1 {{needs a and b to have one rank and to broadcast}}
  %r = "standalone.wide_product"(%a, %b) {a_terms = array<i64: 0, 0>, b_terms = array<i64: 0, 0>} : (tensor<4xi8>, tensor<3xi8>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
