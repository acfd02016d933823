"""Turn `stablehlo.scatter` into loops that apply the updates in row-major order, and skip those that are out of bounds.

The update computation must have been lowered already, and `--keep-operands-unsigned` must have widened the operands.
"""

from functools import partial
from typing import Protocol

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, import_late, ir, scf, tensor
from systolab.compiler.ir.element_loops import Values, applied, loop_nest, require_equal
from systolab.compiler.ir.query import body, find, replace_op, shaped_type


class _DimensionNumbers(Protocol):
    """StableHLO's `ScatterDimensionNumbers`: how the axes of the indices and the updates map to those of the input."""

    index_vector_dim: int
    update_window_dims: list[int]
    inserted_window_dims: list[int]
    input_batching_dims: list[int]
    scatter_indices_batching_dims: list[int]
    scattered_dims_to_operand_dims: list[int]


def run(root: ir.Operation) -> None:
    for op in find(root, "stablehlo.scatter"):
        with ir.InsertionPoint(op), op.location:
            replace_op(op, *_scattered(op))


def _scattered(op: ir.OpView) -> Values:
    count, operands = len(op.results), list(op.operands)
    inputs, indices, updates = operands[:count], operands[count], operands[count + 1 :]
    axes = import_late("_mlir_libs._stablehlo").ScatterDimensionNumbers(op.attributes["scatter_dimension_numbers"])
    bounds, shape = build.sizes(inputs[0]), build.sizes(updates[0])
    _require_shapes(axes, inputs, indices, updates)

    def step(position: Values, results: Values) -> Values:
        target = _target(axes, indices, position, len(bounds))
        is_inside = build.scalar(build.integer(1), 1)
        for coordinate, bound in zip(target, bounds, strict=True):
            # Read as unsigned, a negative coordinate is beyond every bound.
            is_inside = arith.andi(is_inside, arith.cmpi(arith.CmpIPredicate.ult, coordinate, build.index(bound)))
        choice = scf.IfOp(is_inside, [result.type for result in results], has_else=True)
        with ir.InsertionPoint(choice.then_block):
            old = [tensor.extract(result, target) for result in results]
            new = applied(body(op), [*old, *(tensor.extract(update, position) for update in updates)])
            scf.YieldOp(list(map(partial(tensor.insert, indices=target), new, results)))
        with ir.InsertionPoint(choice.else_block):
            scf.YieldOp(list(results))
        return list(choice.results)

    results = zip(loop_nest(shape, inputs, step), op.results.types, strict=True)
    return [result if result.type == kind else tensor.cast(kind, result) for result, kind in results]


def _target(axes: _DimensionNumbers, indices: ir.Value, position: Values, rank: int) -> list[ir.Value]:
    """The element of the result that the update at `position` goes to."""
    vector = axes.index_vector_dim
    outer = [coordinate for axis, coordinate in enumerate(position) if axis not in axes.update_window_dims]
    target = [build.index(0)] * rank
    windowed = [axis for axis in range(rank) if axis not in axes.inserted_window_dims + axes.input_batching_dims]
    for axis, source in zip(windowed, axes.update_window_dims, strict=True):
        target[axis] = position[source]
    for axis, source in zip(axes.input_batching_dims, axes.scatter_indices_batching_dims, strict=True):
        target[axis] = outer[source - (source > vector)]
    for component, axis in enumerate(axes.scattered_dims_to_operand_dims):
        at = [*outer[:vector], build.index(component), *outer[vector:]] if vector < shaped_type(indices).rank else outer
        target[axis] = arith.addi(target[axis], arith.index_cast(ir.IndexType.get(), tensor.extract(indices, at)))
    return target


def _require_shapes(axes: _DimensionNumbers, inputs: Values, indices: ir.Value, updates: Values) -> None:
    for name, values in (("inputs", inputs), ("updates", updates)):
        for value in values[1:]:
            for size, other in zip(build.sizes(values[0]), build.sizes(value), strict=True):
                require_equal(size, other, f"its {name} differ in shape")
    counts = [size for axis, size in enumerate(build.sizes(updates[0])) if axis not in axes.update_window_dims]
    if axes.index_vector_dim < shaped_type(indices).rank:
        counts.insert(axes.index_vector_dim, len(axes.scattered_dims_to_operand_dims))
    for size, other in zip(counts, build.sizes(indices), strict=True):
        require_equal(size, other, "the shape of its indices does not suit its updates")
