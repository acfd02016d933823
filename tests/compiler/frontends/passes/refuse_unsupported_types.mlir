// RUN: standalone-opt %s --refuse-unsupported-types --verify-diagnostics

func.func @f8_but_not_bf16(%x: f32) {
  %half = arith.truncf %x : f32 to bf16
  // expected-error @+1 {{floats must be f16, bf16, f32 or f64}}
  %byte = arith.truncf %x : f32 to f8E5M2
  return
}
