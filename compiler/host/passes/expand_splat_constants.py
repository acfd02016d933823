"""Fill each large tensor of one repeated value at run time, so that it takes no room in the executable."""

import math

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.query import find, replace_op

_LARGE = 4096


def run(root: ir.Operation) -> None:
    for op in find(root, "arith.constant"):
        kind = op.result.type
        if not isinstance(kind, ir.RankedTensorType) or isinstance(kind.element_type, ir.ComplexType):
            continue
        value = op.attributes["value"]
        if isinstance(value, ir.DenseElementsAttr) and value.is_splat and math.prod(kind.shape) >= _LARGE:
            with ir.InsertionPoint(op), op.location:
                element = arith.constant(kind.element_type, value.get_splat_value())
                replace_op(op, build.named("linalg.fill", [element], build.empty(kind.shape, kind.element_type)))
