"""Fuse each elementwise operation into its one consumer, unless that would compute its elements more than once.

Upstream's pass does the fusing, and keeps the order of all arithmetic. It would also pull a producer into a matmul's
inner loop, and cannot be told not to, so such values are hidden from it behind fences.
"""

from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.indexing import loops_in
from systolab.compiler.ir.query import find, producer, replace_op, static_shape
from systolab.compiler.ir.structured import Structured, generalize
from systolab.compiler.pass_manager import run_passes

_FENCE = "builtin.unrealized_conversion_cast"
"""With a second result, it does not fold."""
_LEFT_AS_WRITTEN = ("linalg.generic", "linalg.fill", "linalg.copy")
_MARK = "standalone.fence"


def run(root: ir.Operation) -> None:
    for op in find(root, lambda name: name.startswith("linalg.") and name not in _LEFT_AS_WRITTEN):
        nest = Structured.of(op)
        if nest and not nest.reduction and len(op.results) == 1 and not any(step.regions for step in nest.body):
            generalize(op)

    generics = [op for op in find(root, "linalg.generic") if op.results]
    for nest in filter(None, map(Structured.of, generics)):
        _protect(nest)
    if generics:
        run_passes(root, "linalg-fuse-elementwise-ops")
    for fence in find(root, _FENCE):
        if _MARK in fence.attributes:
            replace_op(fence, *[fence.operands[0]] * 2)


def _protect(nest: Structured) -> None:
    op = nest.op
    # A reduction keeps its shape too: upstream would split its loops to match a reshape.
    is_heavy = bool(nest.reduction) and any(_rereads(nest, position) for position in range(len(nest.inputs)))
    for position, value in enumerate(nest.inputs):
        is_made = (
            isinstance(value.type, ir.RankedTensorType) and producer(value) and not producer(value, arith.ConstantOp)
        )
        if is_made and (is_heavy or (_rereads(nest, position) and not _only_moves(value))):
            with ir.InsertionPoint(op), op.location:
                op.operands[position] = _fence(value).results[0]
    for result in op.results if is_heavy else ():
        with ir.InsertionPoint.after(op), op.location:
            fence = _fence(result)
        result.replace_all_uses_except(fence.results[0], fence)


def _rereads(nest: Structured, position: int) -> bool:
    subscripts = nest.accesses[position]
    others = set(range(nest.loop_count)) - set(loops_in(subscripts))
    sizes = (static_shape(nest.op.operands[operand])[axis] for operand, axis in (nest.axes_of(d)[0] for d in others))
    return any(len(index.terms) > 1 for index in subscripts) or any(size != 1 for size in sizes)


def _only_moves(value: ir.Value) -> bool:
    """Whether it broadcasts a value, or fills one in. What feeds a broadcast is fenced in its turn."""
    nest = Structured.of(producer(value, "linalg.generic", "linalg.fill"))
    return (
        nest is not None and len(nest.body.operations) == 1 and all(_rereads(nest, i) for i in range(len(nest.inputs)))
    )


def _fence(value: ir.Value) -> ir.OpView:
    return ir.Operation.create(_FENCE, [value.type, ir.NoneType.get()], [value], {_MARK: ir.UnitAttr.get()})
