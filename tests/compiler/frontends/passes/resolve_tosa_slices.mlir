// RUN: standalone-opt %s --resolve-tosa-slices | filecheck %s

// The two slices share their sizes, and only the one of a static shape gets others.
// CHECK: %[[OPEN:.*]] = tosa.const_shape {{.*}}dense<[-1, 2]>
// CHECK: %[[FIXED:.*]] = tosa.const_shape {{.*}}dense<[3, 2]>
// CHECK: tosa.slice %arg0, %{{.*}}, %[[FIXED]]
// CHECK: tosa.slice %arg1, %{{.*}}, %[[OPEN]]
func.func @f(%x: tensor<3x4xi8>, %y: tensor<?x4xi8>) -> (tensor<3x2xi8>, tensor<?x2xi8>) {
  %at = tosa.const_shape {values = dense<[0, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %size = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %a = tosa.slice %x, %at, %size : (tensor<3x4xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<3x2xi8>
  %b = tosa.slice %y, %at, %size : (tensor<?x4xi8>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x2xi8>
  return %a, %b : tensor<3x2xi8>, tensor<?x2xi8>
}
