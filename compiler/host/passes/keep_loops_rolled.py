"""Tell LLVM not to unroll a loop whose body copies rows, calls a function or holds a long loop.

LLVM prices a `memcpy` as one instruction, also one that it made from a loop. It then unrolls whole nests around it, and
takes minutes over the thousands of loads and stores that those become.
"""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_int
from systolab.compiler.ir.query import find

_LONG = 16
_COSTLY = ("llvm.intr.memmove", "memref.copy", "func.call")


def run(root: ir.Operation) -> None:
    rolled = ir.Attribute.parse("#llvm.loop_annotation<unroll = <disable = true>>")
    for op in find(root, lambda name: name in _COSTLY or name == "scf.for"):
        if op.operation.name in _COSTLY or _is_long(op):
            outer = op.operation.parent
            while outer is not None:
                if outer.name == "scf.for":
                    outer.attributes["loop_annotation"] = rolled
                outer = outer.parent


def _is_long(loop: ir.OpView) -> bool:
    """Whether it is known to take many single steps, as a loop that becomes a `memcpy` or `memset` does."""
    start, end, step = map(constant_int, list(loop.operands)[:3])
    return start is not None and end is not None and step == 1 and end - start >= _LONG
