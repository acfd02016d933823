// RUN: standalone-opt %s --compose-lookups | filecheck %s

// CHECK-LABEL: @in_a_row
// CHECK-NEXT: "standalone.lookup"(%arg0) {{.*}}dense<7>
// CHECK-NEXT: return
func.func @in_a_row(%x: tensor<4xi8>) -> tensor<4xi8> {
  %y = "standalone.lookup"(%x) {table = dense<3> : tensor<256xi8>} : (tensor<4xi8>) -> tensor<4xi8>
  %z = "standalone.lookup"(%y) {table = dense<7> : tensor<256xi8>} : (tensor<4xi8>) -> tensor<4xi8>
  return %z : tensor<4xi8>
}

// CHECK-LABEL: @both_needed
// CHECK-NEXT: %[[Y:.*]] = "standalone.lookup"(%arg0)
// CHECK-NEXT: "standalone.lookup"(%[[Y]])
func.func @both_needed(%x: tensor<4xi8>) -> (tensor<4xi8>, tensor<4xi8>) {
  %y = "standalone.lookup"(%x) {table = dense<3> : tensor<256xi8>} : (tensor<4xi8>) -> tensor<4xi8>
  %z = "standalone.lookup"(%y) {table = dense<7> : tensor<256xi8>} : (tensor<4xi8>) -> tensor<4xi8>
  return %y, %z : tensor<4xi8>, tensor<4xi8>
}
