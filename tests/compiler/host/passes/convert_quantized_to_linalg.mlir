// RUN: standalone-opt %s --split-input-file --verify-diagnostics --convert-quantized-to-linalg | filecheck %s

// CHECK-LABEL: @requantize
// CHECK:       arith.sitofp
// CHECK:       arith.mulf
// CHECK:       arith.constant 0.000000e+00
// CHECK:       arith.constant 2.520000e+02
// CHECK:       math.roundeven
// CHECK-NOT:   standalone
func.func @requantize(%sums: tensor<2x3xi32>, %scale: tensor<3xf32>) -> tensor<2x3xi8> {
  %0 = "standalone.requantize"(%sums, %scale) {clamp = array<i64: 3, 3, 255>} : (tensor<2x3xi32>, tensor<3xf32>) -> tensor<2x3xi8>
  return %0 : tensor<2x3xi8>
}

// -----

// CHECK-LABEL: @add
// CHECK:       arith.extui
// CHECK:       arith.extsi
// CHECK:       arith.constant 128 : i32
// CHECK:       arith.shrsi
func.func @add(%a: tensor<4xi8>, %b: tensor<4xi8>) -> tensor<4xi8> {
  %0 = "standalone.quantized_add"(%a, %b) {a_terms = array<i64: 1, 200, 300>, b_terms = array<i64: 0, -1, 65535>, shift = 8, clamp = array<i64: 0, -128, 127>} : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

// CHECK-LABEL: @max_pool
// CHECK:       arith.constant -128 : i8
// CHECK:       tensor.pad {{.*}} low[0, 1, 0, 0] high[0, 0, 0, 0]
// CHECK:       iterator_types = ["parallel", "parallel", "parallel", "reduction", "reduction", "parallel"]
// CHECK:       arith.maxsi
func.func @max_pool(%image: tensor<1x4x4x3xi8>) -> tensor<1x2x2x3xi8> {
  %0 = "standalone.pool"(%image) {kind = "max", image_terms = array<i64: 0, 0>, height = array<i64: 3, 2, 1, 1, 0>, width = array<i64: 2, 2, 1, 0, 0>} : (tensor<1x4x4x3xi8>) -> tensor<1x2x2x3xi8>
  return %0 : tensor<1x2x2x3xi8>
}

// -----

// CHECK-LABEL: @left_alone
// CHECK-NEXT:  arith.addi
// CHECK-NEXT:  return
func.func @left_alone(%a: tensor<4xi8>) -> tensor<4xi8> {
  %0 = arith.addi %a, %a : tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

func.func @scales_along_rows(%sums: tensor<2x3xi32>, %scale: tensor<2xf32>) -> tensor<2x3xi8> {
  // expected-error @below {{needs one scale, or one for each position of the last axis}}
  %0 = "standalone.requantize"(%sums, %scale) {clamp = array<i64: 0, 0, 255>} : (tensor<2x3xi32>, tensor<2xf32>) -> tensor<2x3xi8>
  return %0 : tensor<2x3xi8>
}

// -----

func.func @wide_factor(%a: tensor<4xi8>) -> tensor<4xi8> {
  // expected-error @below {{needs the factor of b to be 0 to 65535}}
  %0 = "standalone.quantized_add"(%a, %a) {a_terms = array<i64: 0, 0, 1>, b_terms = array<i64: 0, 0, 65536>, shift = 8, clamp = array<i64: 0, -128, 127>} : (tensor<4xi8>, tensor<4xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// -----

func.func @window_too_large(%image: tensor<1x4x4x3xi8>) -> tensor<1x1x1x3xi32> {
  // expected-error @below {{has a window that is larger than its padded image}}
  %0 = "standalone.pool"(%image) {kind = "sum", image_terms = array<i64: 0, 0>, height = array<i64: 5, 1, 1, 0, 0>, width = array<i64: 4, 1, 1, 0, 0>} : (tensor<1x4x4x3xi8>) -> tensor<1x1x1x3xi32>
  return %0 : tensor<1x1x1x3xi32>
}
