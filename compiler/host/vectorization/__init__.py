"""Vectorizes a reduction across a strip of its result's row.

Each lane is one element of the result and sums its terms in the program's order, so floats keep their bits.
`plan` chooses the loops, and `kernel` writes them.
"""

from systolab.compiler.host.vectorization.kernel import Kernel
from systolab.compiler.host.vectorization.plan import plan_for
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find
from systolab.compiler.ir.structured import Structured
from systolab.errors import InputError
from systolab.target.base import Target

_WIDEST_STRIP = 1024


def vectorize(root: ir.Operation, target: Target, *, windows: bool, width: int, min_work: int) -> None:
    """Replace the operations that slide windows, or else those that do not. A `width` of 0 suits the processor."""
    if not 0 <= width <= _WIDEST_STRIP:
        raise InputError(f"strip-mining must be from 0 to {_WIDEST_STRIP}, not {width}")
    register_bytes = target.platform.vector_bytes
    for op in find(root, lambda name: name.startswith("linalg.") and name not in ("linalg.fill", "linalg.yield")):
        nest = Structured.of(op)
        if nest is None or windows != any(len(index.terms) > 1 for at in nest.accesses for index in at):
            continue
        if plan := plan_for(nest, width, register_bytes, min_work):
            with ir.InsertionPoint(op), op.location:
                Kernel(plan).emit()
            op.erase()
