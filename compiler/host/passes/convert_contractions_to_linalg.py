"""Lower each `standalone.contraction` that no accelerator claimed to a `linalg.generic`, for the host."""

from systolab.compiler.contractions.matmul_form import with_explicit_padding
from systolab.compiler.dialect.contraction import Contraction, ContractionOp, Factor
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.origin import origin_of
from systolab.compiler.ir.query import bits, find, replace_op


def run(root: ir.Operation) -> None:
    for op in find(root, ContractionOp):
        with ir.InsertionPoint(op), op.location:
            replace_op(op, _lower(with_explicit_padding(Contraction.of(op), origin_of(op))))


def _lower(contraction: Contraction) -> ir.Value:
    if contraction.is_empty:
        return contraction.init
    sides = contraction.lhs, contraction.rhs
    inputs = [(side.tensor, side.subscripts) for side in sides]
    inputs += [(side.zero_point, side.zero_point_subscripts) for side in sides if side.zero_point is not None]

    def compute(a: ir.Value, b: ir.Value, *rest: ir.Value) -> ir.Value:
        *zero_points, total = rest

        def term(side: Factor, element: ir.Value) -> ir.Value:
            wide = build.cast(element, bits(total), side.unsigned)
            if side.zero_point is None:
                return wide
            unsigned = side.unsigned and side.zero_point_is_narrow
            return arith.subi(wide, build.cast(zero_points.pop(0), bits(total), unsigned))

        return arith.addi(total, arith.muli(term(sides[0], a), term(sides[1], b)))

    return build.generic(inputs, (contraction.init, contraction.subscripts), compute)
