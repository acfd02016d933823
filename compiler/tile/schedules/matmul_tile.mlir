// Stage 01: cut every linalg.matmul into tiles of 8x8x8.
//
// Each linalg.matmul that reaches this stage is the array's; the host's have become linalg.generic.
// Edit freely, or pass a folder with your own copy as --schedule-dir. Any schedule will do after which,
// together with matmul_pad.mlir, every linalg.matmul is exactly 8x8x8.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%program: !transform.any_op {transform.readonly}) {
    %matmuls = transform.structured.match ops{["linalg.matmul"]} in %program
      : (!transform.any_op) -> !transform.any_op

    // The loops are M, N and K, outermost first. `interchange = [1, 0, 2]` after the sizes would put N outermost.
    %tiles, %m, %n, %k = transform.structured.tile_using_for %matmuls tile_sizes [8, 8, 8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)

    // Tidy up, but leave loops of one step: the next schedule looks for three.
    transform.apply_cse to %program : !transform.any_op
    transform.apply_dce to %program : !transform.any_op
    transform.yield
  }
}
