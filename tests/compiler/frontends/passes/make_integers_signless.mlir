// RUN: standalone-opt %s --strip-quantized-types | filecheck %s --check-prefix STORED
// RUN: standalone-opt %s --strip-quantized-types --make-integers-signless | filecheck %s

// STORED: @f(%arg0: tensor<2xui8>, %arg1: tensor<2xf32>) -> (tensor<2xi8>, tensor<2xui16>)
// CHECK:      @f(%arg0: tensor<2xi8>, %arg1: tensor<2xf32>) -> (tensor<2xi8>, tensor<2xi16>)
// CHECK-NEXT: dense<[1, -1]> : tensor<2xi16>
// CHECK-NEXT: return %arg0
func.func @f(%q: tensor<2x!quant.uniform<u8:f32, 0.5:3>>, %left_alone: tensor<2xf32>) -> (tensor<2xi8>, tensor<2xui16>) {
  %c = stablehlo.constant dense<[1, 65535]> : tensor<2xui16>
  %bytes = quant.scast %q : tensor<2x!quant.uniform<u8:f32, 0.5:3>> to tensor<2xi8>
  return %bytes, %c : tensor<2xi8>, tensor<2xui16>
}
