// RUN: standalone-opt %s --convert-elementwise-to-linalg --decompose-aggregates --raise-rows --canonicalize | filecheck %s

// CHECK-LABEL: @quantized
// CHECK-NEXT: "standalone.softmax"(%arg0) {{.*}}clamp = array<i64: -128, -128, 127>{{.*}}value_terms = array<i64: 1, 0, 0>
// CHECK-NEXT: return
func.func @quantized(%x: tensor<4x9xi8>) -> tensor<4x9xi8> {
  %steps = arith.constant dense<255.0> : tensor<4x9xf32>
  %least = arith.constant dense<-128.0> : tensor<4x9xf32>
  %most = arith.constant dense<127.0> : tensor<4x9xf32>
  %floats = arith.uitofp %x : tensor<4x9xi8> to tensor<4x9xf32>
  %p = linalg.softmax dimension(1) ins(%floats : tensor<4x9xf32>) outs(%floats : tensor<4x9xf32>) -> tensor<4x9xf32>
  %0 = arith.mulf %p, %steps : tensor<4x9xf32>
  %1 = math.roundeven %0 : tensor<4x9xf32>
  %2 = arith.addf %1, %least : tensor<4x9xf32>
  %3 = arith.maximumf %2, %least : tensor<4x9xf32>
  %4 = arith.minimumf %3, %most : tensor<4x9xf32>
  %y = arith.fptosi %4 : tensor<4x9xf32> to tensor<4x9xi8>
  return %y : tensor<4x9xi8>
}

// CHECK-LABEL: @result_in_floats
// CHECK-NOT: standalone
// CHECK: math.exp
func.func @result_in_floats(%x: tensor<4x9xi8>) -> tensor<4x9xf32> {
  %floats = arith.uitofp %x : tensor<4x9xi8> to tensor<4x9xf32>
  %p = linalg.softmax dimension(1) ins(%floats : tensor<4x9xf32>) outs(%floats : tensor<4x9xf32>) -> tensor<4x9xf32>
  return %p : tensor<4x9xf32>
}
