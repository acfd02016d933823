"""Where an input of a `linalg.generic` holds one integer throughout, use that constant in its body.

StableHLO and TOSA have no scalars, so this is how a zero point comes to be seen as one.
"""

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.constants import constant_int
from systolab.compiler.ir.query import body, find, producer, shaped_type
from systolab.compiler.ir.structured import Structured


def run(root: ir.Operation) -> None:
    for op in find(root, "linalg.generic"):
        for position, (value, argument) in enumerate(zip(op.operands, body(op).arguments, strict=True)):
            is_input = position < len(op.operands) - len(op.results)
            is_static = isinstance(value.type, ir.RankedTensorType) and value.type.has_static_shape
            if is_input and is_static and isinstance(argument.type, ir.IntegerType) and op.results:
                if (number := _uniform(value)) is None:
                    continue
                with ir.InsertionPoint(op), op.location:
                    argument.replace_all_uses_with(build.scalar(argument.type, number))
                    # The operand may be all that gives a loop its length, so its shape stays.
                    op.operands[position] = build.empty(shaped_type(value).shape, argument.type)


def _uniform(value: ir.Value) -> int | None:
    if constant := producer(value, arith.ConstantOp):
        attribute = constant.attributes["value"]
        return constant_int(value) if isinstance(attribute, ir.DenseElementsAttr) and attribute.is_splat else None
    nest = Structured.of(producer(value, "linalg.generic"))
    if nest and not nest.reduction and all(index.loop is not None for index in nest.accesses[-1]):
        return constant_int(nest.yielded[0]) if len(nest.yielded) == 1 else None
    return constant_int(value) if producer(value, "linalg.fill") else None
