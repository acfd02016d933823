"""Builders that lower an operation with a region, such as a sort or a scatter, to `scf` loops over its elements."""

from collections.abc import Callable, Sequence

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, cf, ir, scf, tensor
from systolab.compiler.ir.query import Size, terminator
from systolab.compiler.ir.structured import Structured

Values = Sequence[ir.Value]


def loop_nest(sizes: Sequence[Size], inits: Values, step: Callable[[Values, Values], Values]) -> Values:
    """Row-major loops. `step` takes the position and the carried values, and returns the new carried values."""

    def nest(position: Values, carried: Values) -> Values:
        if len(position) == len(sizes):
            return step(position, carried)
        loop = scf.ForOp(build.index(0), build.index(sizes[len(position)]), build.index(1), list(carried))
        with ir.InsertionPoint(loop.body):
            scf.YieldOp(list(nest([*position, loop.induction_variable], list(loop.inner_iter_args))))
        return list(loop.results)

    return nest([], inits)


def applied(block: ir.Block, elements: Values) -> Values:
    """Copy a block that works on tensors of rank 0, so that it works on `elements`, and return its results as scalars.

    The copy belongs to the operation at the current location. What is elementwise in it needs no buffers.
    """
    known: dict[ir.Value, ir.Value] = {
        argument: _boxed(element) for argument, element in zip(block.arguments, elements, strict=True)
    }
    for op in list(block.operations)[:-1]:
        copy = op.operation.clone()

        def adopt(part: ir.Operation) -> ir.WalkResult:
            part.location = ir.Location.current
            for position, operand in enumerate(list(part.operands)):
                part.operands[position] = known.get(operand, operand)
            return ir.WalkResult.ADVANCE

        copy.operation.walk(adopt)
        nest = Structured.of(copy.operation.opview)
        if nest and nest.loop_count == 0 and not any(nest.accesses):
            known.update(zip(op.results, _on_scalars(nest), strict=True))
            copy.erase()
        else:
            known.update(zip(op.results, copy.results, strict=True))
    return [tensor.extract(known.get(value, value), []) for value in terminator(block).operands]


def require_equal(size: Size, other: Size, fault: str) -> None:
    """The verifier has compared the static sizes. The others are compared when the program runs."""
    if not (isinstance(size, int) and isinstance(other, int)):
        cf.assert_(arith.cmpi(arith.CmpIPredicate.eq, build.index(size), build.index(other)), fault)


def _on_scalars(nest: Structured) -> Values:
    with ir.InsertionPoint(nest.op):
        for argument, operand in zip(nest.body.arguments, nest.op.operands, strict=False):
            is_boxed = isinstance(operand.type, ir.RankedTensorType)
            argument.replace_all_uses_with(tensor.extract(operand, []) if is_boxed else operand)
    for step in list(nest.body.operations)[:-1]:
        step.move_before(nest.op)
    return [_boxed(value) for value in nest.yielded]


def _boxed(element: ir.Value) -> ir.Value:
    return tensor.from_elements(ir.RankedTensorType.get([], element.type), [element])
