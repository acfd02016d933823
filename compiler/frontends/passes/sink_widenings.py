"""Pad, reshape and slice narrow integers before they are widened, so that contractions see them narrow.

Frameworks without integer convolutions write `conv(pad(int32(x) - zero_point))`. That becomes
`conv(int32(pad(x, zero_point)) - zero_point)`.
"""

from systolab.compiler.contractions.terms import Scope, congruent
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, tensor
from systolab.compiler.ir.constants import constant_int
from systolab.compiler.ir.indexing import identity
from systolab.compiler.ir.query import (
    bits,
    body,
    element_type,
    find,
    integer_range,
    producer,
    replace_op,
    shaped_type,
    terminator,
    width_of,
)
from systolab.compiler.ir.structured import Structured

_MOVES = (tensor.CastOp, tensor.CollapseShapeOp, tensor.ExpandShapeOp, tensor.ExtractSliceOp, tensor.PadOp)


def run(root: ir.Operation) -> None:
    for op in find(root, *_MOVES):
        widening = Structured.of(producer(op.operands[0], "linalg.generic", "linalg.transpose", "linalg.map"))
        if widening and isinstance(element_type(op.result), ir.IntegerType) and shaped_type(op.result).has_rank:
            _sink(widening, op)


def _sink(widening: Structured, move: ir.OpView) -> None:
    if len(widening.yielded) != 1 or widening.accesses[-1] != identity(widening.loop_count):
        return
    term = congruent(widening.yielded[0], Scope(widening, dict(enumerate(identity(widening.loop_count)))))
    leaf, zero_point, wide = term.element, term.zero_point, element_type(move.result)
    source, subscripts = leaf.scope.input_of(leaf.value) or (None, ())
    if source is None or not isinstance(source.type, ir.RankedTensorType) or not isinstance(zero_point, int):
        return
    if bits(source) >= width_of(wide) or sorted(index.loop or 0 for index in subscripts) != list(
        range(widening.loop_count)
    ):
        return
    if any(index.loop is None for index in subscripts):
        return

    filler = None
    if isinstance(move, tensor.PadOp):
        low, high = integer_range(bits(source), leaf.unsigned)
        filler = constant_int(terminator(body(move)).operands[0])
        if filler is None or not low <= filler + zero_point <= high:
            return

    def widen(element: ir.Value) -> ir.Value:
        element = build.cast(element, width_of(wide), leaf.unsigned)
        return arith.subi(element, build.scalar(wide, zero_point)) if zero_point else element

    with ir.InsertionPoint(move), widening.op.location:
        if subscripts != identity(len(subscripts)):
            shape = build.sizes(move.operands[0])
            source = build.tabulate(shape, element_type(source), [(source, subscripts)], lambda element: element)
        narrow_filler = None if filler is None else build.scalar(element_type(source), filler + zero_point)
        moved = move.operation.clone()
        moved.operands[0] = source
        moved.result.set_type(ir.RankedTensorType.get(shaped_type(move.result).shape, element_type(source)))
        if narrow_filler is not None:
            terminator(body(moved)).operands[0] = narrow_filler
        replace_op(move, build.mapped(moved.result, wide, widen))
