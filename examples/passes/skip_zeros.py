"""A first pass. docs/writing-a-pass.md explains it."""

from systolab.plugins import compiler_pass, constant_array, find, ir, replace_op


@compiler_pass(after="imported")
def skip_zeros(root: ir.Operation, *, min_elements: int = 1) -> None:
    """Remove each integer matmul whose right operand is a constant of zeros."""
    for matmul in find(root, "linalg.matmul"):
        _, right, init = matmul.operands
        weights = constant_array(right)
        # Not for floats: infinity times zero is NaN.
        if weights is None or weights.dtype.kind == "f" or not matmul.results:
            continue
        if weights.size >= min_elements and not weights.any():
            replace_op(matmul, init)
