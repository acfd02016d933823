"""Copy a tensor once it has been updated in place `longest` times over, or carried into `deepest` nested loops.

Bufferization's analysis takes cubic time in the number of values that share a buffer, and the time that it takes to
infer a buffer's type doubles with each loop that carries the buffer.
"""

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import bufferization, ir
from systolab.compiler.ir.query import find

_UPDATING = frozenset(["func.call", "scf.for", "tensor.insert", "tensor.insert_slice"])
_LOOPS = frozenset(["scf.for", "scf.forall", "scf.while"])


def run(root: ir.Operation, *, longest: int = 48, deepest: int = 6) -> None:
    _cut_updates(root, longest)
    _cut_nests(root, deepest)


def _cut_updates(root: ir.Operation, longest: int) -> None:
    updates: dict[ir.Value, int] = {}
    for op in [op for function in symbols.functions(root) for block in function.body for op in block]:
        for result in (result for result in op.results if isinstance(result.type, ir.RankedTensorType)):
            count = 1 + max(
                (updates.get(value, 0) for value in _destinations(op) if value.type == result.type), default=0
            )
            if count < longest:
                updates[result] = count
                continue
            with ir.InsertionPoint.after(op), op.location:
                copy = bufferization.AllocTensorOp(result.type, [], copy=result)
            result.replace_all_uses_except(copy.result, copy.operation)


def _cut_nests(root: ir.Operation, deepest: int) -> None:
    """Count from the innermost loop outwards, so that the loops that run most often make no copies."""
    heights: dict[ir.Operation, int] = {}
    for op in find(root, _LOOPS.__contains__):
        results = [result for result in op.results if isinstance(result.type, ir.RankedTensorType)]
        height = heights.get(op.operation, 0) + bool(results)
        outer = op.operation.parent
        while outer is not None and outer.name not in _LOOPS:
            outer = outer.parent
        if outer is None:
            continue
        if height < deepest:
            heights[outer] = max(heights.get(outer, 0), height)
            continue
        with ir.InsertionPoint(op), op.location:
            for position, operand in enumerate(list(op.operands)):
                if isinstance(operand.type, ir.RankedTensorType):
                    op.operands[position] = _typed_copy(operand).result
        with ir.InsertionPoint.after(op), op.location:
            for result in results:
                copy = _typed_copy(result)
                result.replace_all_uses_except(copy.result, copy.operation)


def _typed_copy(value: ir.Value) -> ir.OpView:
    """With its memory space given, the copy's buffer type does not have to be inferred from the source's."""
    default_space = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), 0)
    return bufferization.AllocTensorOp(value.type, [], copy=value, memory_space=default_space)


def _destinations(op: ir.OpView) -> list[ir.Value]:
    """The operands whose buffers a result may take over."""
    if op.operation.name.startswith("linalg."):
        return list(op.operands)[-len(op.results) :]
    return list(op.operands) if op.operation.name in _UPDATING else []
