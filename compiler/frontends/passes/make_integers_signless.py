"""Turn `ui8`, `si8` and their like into `i8`. Run it once every operation says for itself how it reads its operands."""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find, replace_op
from systolab.compiler.ir.retyping import retype


def run(root: ir.Operation) -> None:
    retype(root, _signless)
    for op in find(root, "builtin.unrealized_conversion_cast"):
        if [value.type for value in op.operands] == list(op.results.types):
            replace_op(op, *op.operands)


def _signless(element: ir.Type) -> ir.Type:
    return ir.IntegerType.get_signless(element.width) if isinstance(element, ir.IntegerType) else element
