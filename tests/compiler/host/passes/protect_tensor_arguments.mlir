// RUN: standalone-opt %s --protect-tensor-arguments | filecheck %s

// CHECK: @entry(%arg0: tensor<4xi8> {bufferization.writable = false}, %arg1: memref<4xi8>)
func.func @entry(%t: tensor<4xi8>, %m: memref<4xi8>) {
  return
}

// CHECK: @helper(%arg0: tensor<4xi8>)
func.func private @helper(%t: tensor<4xi8>) {
  return
}
