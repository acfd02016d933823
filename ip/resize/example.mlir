// A camera's frame is shrunk by the block, and then classified by two dense layers on the array.
func.func @classify(%frame: tensor<120x160x3xui8>, %w1: tensor<768x16xi8>, %w2: tensor<16x10xi8>) -> tensor<1x10xi32> {
  %small = "resize.bilinear"(%frame) {centered} : (tensor<120x160x3xui8>) -> tensor<16x16x3xi8>
  %flat = tensor.collapse_shape %small [[0, 1, 2]] : tensor<16x16x3xi8> into tensor<768xi8>
  %x = tensor.expand_shape %flat [[0, 1]] output_shape [1, 768] : tensor<768xi8> into tensor<1x768xi8>

  %zeros = arith.constant dense<0> : tensor<1x16xi32>
  %shift = arith.constant dense<12> : tensor<1x16xi32>
  %most = arith.constant dense<127> : tensor<1x16xi32>
  %sums = linalg.matmul ins(%x, %w1 : tensor<1x768xi8>, tensor<768x16xi8>) outs(%zeros : tensor<1x16xi32>) -> tensor<1x16xi32>
  %scaled = arith.shrsi %sums, %shift : tensor<1x16xi32>
  %rectified = arith.maxsi %scaled, %zeros : tensor<1x16xi32>
  %clamped = arith.minsi %rectified, %most : tensor<1x16xi32>
  %hidden = arith.trunci %clamped : tensor<1x16xi32> to tensor<1x16xi8>

  %start = arith.constant dense<0> : tensor<1x10xi32>
  %scores = linalg.matmul ins(%hidden, %w2 : tensor<1x16xi8>, tensor<16x10xi8>) outs(%start : tensor<1x10xi32>) -> tensor<1x10xi32>
  return %scores : tensor<1x10xi32>
}
