// Stage 02: grow the tiles at the edges of the matrices to 8x8x8, with zeros, and leave full tiles uncopied.
//
// Every tile is padded first. Then each loop's last, partial step is peeled off, which makes the padding in
// the remaining steps a constant 0, and the canonicalizer removes it. At most eight variants of a tile result,
// however large the matrices are.
module attributes {transform.with_named_sequence} {
  // Peels the loop if it has a partial step.
  transform.named_sequence @peel(%loop: !transform.op<"scf.for"> {transform.consumed}) {
    transform.sequence %loop : !transform.op<"scf.for"> failures(suppress) {
    ^bb0(%this: !transform.op<"scf.for">):
      %full, %partial = transform.loop.peel %this : (!transform.op<"scf.for">) -> (!transform.any_op, !transform.any_op)
    }
    transform.yield
  }

  transform.named_sequence @__transform_main(%program: !transform.any_op {transform.readonly}) {
    %matmuls = transform.structured.match ops{["linalg.matmul"]} in %program
      : (!transform.any_op) -> !transform.any_op

    transform.foreach %matmuls : !transform.any_op {
    ^bb0(%tile: !transform.any_op):
      %padded, %pads, %copy = transform.structured.pad %tile pad_to_multiple_of [8, 8, 8] {
        padding_dimensions = [0, 1, 2],
        padding_values = [0 : i8, 0 : i8, 0 : i32],
        copy_back_op = "none"
      } : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)

      // A schedule of your own may have left fewer than three loops.
      transform.sequence %padded : !transform.any_op failures(suppress) {
      ^bb0(%op: !transform.any_op):
        %inner = transform.get_parent_op %op {op_name = "scf.for"} : (!transform.any_op) -> !transform.op<"scf.for">
        %middle = transform.get_parent_op %inner {op_name = "scf.for"}
          : (!transform.op<"scf.for">) -> !transform.op<"scf.for">
        %outer = transform.get_parent_op %middle {op_name = "scf.for"}
          : (!transform.op<"scf.for">) -> !transform.op<"scf.for">
        transform.include @peel failures(suppress) (%inner) : (!transform.op<"scf.for">) -> ()
        transform.include @peel failures(suppress) (%middle) : (!transform.op<"scf.for">) -> ()
        transform.include @peel failures(suppress) (%outer) : (!transform.op<"scf.for">) -> ()
      }
    }

    transform.apply_patterns to %program {
      transform.apply_patterns.canonicalization
    } : !transform.any_op
    transform.apply_cse to %program : !transform.any_op
    transform.yield
  }
}
