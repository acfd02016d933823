"""Builders for upstream's tensor operations, at the current insertion point and location.

Sizes are `int` where they are known and values where they are not, so one code path serves static and dynamic shapes.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from systolab.compiler.ir.bindings import arith, ir, linalg_interfaces, memref, tensor
from systolab.compiler.ir.indexing import Access, access, identity, loops_in, to_map
from systolab.compiler.ir.query import Size, bits, element_type, shaped_type, static_shape


def integer(width: int) -> ir.IntegerType:
    return ir.IntegerType.get_signless(width)


def scalar(kind: ir.Type, number: float) -> ir.Value:
    """A constant. An integer wraps to its type, so 200 and -56 are the same byte."""
    if isinstance(kind, ir.IntegerType):
        half = 2 ** (kind.width - 1)
        return arith.constant(kind, (int(number) + half) % (2 * half) - half)
    return arith.constant(kind, int(number) if isinstance(kind, ir.IndexType) else float(number))


def index(size: Size) -> ir.Value:
    return scalar(ir.IndexType.get(), size) if isinstance(size, int) else size


def product(factors: Iterable[Size]) -> Size:
    known, unknown = 1, None
    for factor in factors:
        if isinstance(factor, int):
            known *= factor
        else:
            unknown = factor if unknown is None else arith.muli(unknown, factor)
    if unknown is None:
        return known
    return unknown if known == 1 else arith.muli(unknown, index(known))


def size(value: ir.Value, axis: int) -> Size:
    known = static_shape(value)[axis]
    dialect = memref if isinstance(value.type, ir.MemRefType) else tensor
    return dialect.dim(value, index(axis)) if known is None else known


def sizes(value: ir.Value) -> list[Size]:
    return [size(value, axis) for axis in range(shaped_type(value).rank)]


def cast(value: ir.Value, width: int, unsigned: bool = False) -> ir.Value:
    """A scalar integer, extended or truncated."""
    if bits(value) == width:
        return value
    convert = arith.trunci if bits(value) > width else arith.extui if unsigned else arith.extsi
    return convert(integer(width), value)


def tensor_type(shape: Sequence[Size], element: ir.Type) -> ir.Type:
    return ir.RankedTensorType.get(_static(shape), element)


def empty(shape: Sequence[Size], element: ir.Type) -> ir.Value:
    return tensor.EmptyOp(list(shape), element).result


def named(name: str, inputs: Sequence[ir.Value], init: ir.Value, **attributes: ir.Attribute) -> ir.Value:
    """A named linalg operation, such as `linalg.matmul`, with the body that upstream defines for it."""
    attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([len(inputs), 1])
    results = [init.type] if isinstance(init.type, ir.RankedTensorType) else []
    op = ir.Operation.create(name, results, [*inputs, init], attributes, regions=1)
    linalg_interfaces.fill_builtin_region(op)
    return op.result if results else init


def filled(shape: Sequence[Size], element: ir.Type, number: float = 0) -> ir.Value:
    return named("linalg.fill", [scalar(element, number)], empty(shape, element))


def generic(
    inputs: Sequence[tuple[ir.Value, Access]],
    output: tuple[ir.Value, Access],
    compute: Callable[..., ir.Value],
) -> ir.Value:
    """A `linalg.generic`. `compute` takes an element of each input and of the output.

    Loops that do not index the output are reductions. Returns the new tensor, or the output itself if it is a memref.
    """
    operands = [*inputs, output]
    count = 1 + max((loop for _, subscripts in operands for loop in loops_in(subscripts)), default=-1)
    kinds = ["parallel" if loop in loops_in(output[1]) else "reduction" for loop in range(count)]
    attributes = {
        "indexing_maps": ir.ArrayAttr.get([to_map(subscripts, count) for _, subscripts in operands]),
        "iterator_types": ir.ArrayAttr.get([ir.Attribute.parse(f"#linalg.iterator_type<{kind}>") for kind in kinds]),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(inputs), 1]),
    }
    results = [output[0].type] if isinstance(output[0].type, ir.RankedTensorType) else []
    op = ir.Operation.create("linalg.generic", results, [value for value, _ in operands], attributes, regions=1)
    block = op.regions[0].blocks.append(*(element_type(value) for value, _ in operands))
    with ir.InsertionPoint(block):
        ir.Operation.create("linalg.yield", operands=[compute(*block.arguments)])
    return op.result if results else output[0]


def tabulate(
    shape: Sequence[Size], element: ir.Type, inputs: Sequence[tuple[ir.Value, Access]], compute: Callable[..., ir.Value]
) -> ir.Value:
    """A new tensor, whose axes are the loops. `compute` takes an element of each input."""
    return generic(inputs, (empty(shape, element), identity(len(shape))), lambda *values: compute(*values[:-1]))


def mapped(value: ir.Value, element: ir.Type, compute: Callable[[ir.Value], ir.Value]) -> ir.Value:
    return tabulate(sizes(value), element, [(value, identity(shaped_type(value).rank))], compute)


def broadcast(value: ir.Value, shape: Sequence[Size], added_axes: Sequence[int]) -> ir.Value:
    """A `linalg.broadcast`: the form in which accelerators look for a bias."""
    init = empty(shape, element_type(value))
    attributes = {"dimensions": ir.DenseI64ArrayAttr.get(list(added_axes))}
    op = ir.Operation.create("linalg.broadcast", [init.type], [value, init], attributes, regions=1)
    block = op.regions[0].blocks.append(element_type(value), element_type(value))
    with ir.InsertionPoint(block):
        ir.Operation.create("linalg.yield", operands=[block.arguments[0]])
    return op.result


def padded(value: ir.Value, padding: Sequence[tuple[int, int]], filler: ir.Value) -> ir.Value:
    low, high = zip(*padding, strict=True)
    unknown = ir.ShapedType.get_dynamic_size()
    shape = [unknown if n is None else n + sum(edges) for n, edges in zip(static_shape(value), padding, strict=True)]
    op = tensor.PadOp(ir.RankedTensorType.get(shape, element_type(value)), value, [], [], list(low), list(high))
    with ir.InsertionPoint(op.regions[0].blocks.append(*[ir.IndexType.get()] * len(shape))):
        tensor.YieldOp(filler)
    return op.result


def collapsed(value: ir.Value, groups: Sequence[Sequence[Size]]) -> ir.Value:
    """Merge each run of axes, given by its sizes, into one axis. An empty group becomes an axis of size 1."""
    merged = [product(group) for group in groups]
    present = [length for length, group in zip(merged, groups, strict=True) if group]
    value = _reshaped(value, present, _runs([len(group) for group in groups if group]))
    return _reshaped(value, merged, _runs_with_units(groups))


def expanded(value: ir.Value, groups: Sequence[Sequence[Size]]) -> ir.Value:
    """The inverse of `collapsed`."""
    present = [product(group) for group in groups if group]
    value = _reshaped(value, present, _runs_with_units(groups))
    flat = [length for group in groups for length in group]
    return _reshaped(value, flat, _runs([len(group) for group in groups if group]))


def reshaped(value: ir.Value, shape: Sequence[int]) -> ir.Value:
    """A tensor of static shape, with its elements in the same order in another shape."""
    if list(shape) == shaped_type(value).shape:
        return value
    return expanded(collapsed(value, [shaped_type(value).shape]), [shape])


def repeated(value: ir.Value, shape: Sequence[int]) -> tuple[ir.Value, Access]:
    """An input of `tabulate` that has the rank of `shape`, and repeats along the axes in which it is shorter."""
    axes = [axis for axis, length in enumerate(shaped_type(value).shape) if length == shape[axis]]
    return reshaped(value, [shape[axis] for axis in axes]), access(axes)


def sliced(
    value: ir.Value, offsets: Sequence[Size], shape: Sequence[Size], drop: int = 0, steps: Sequence[int] = ()
) -> ir.Value:
    """A slice without its first `drop` axes, which have size 1. Without `steps` it has unit strides."""
    kind = tensor_type(shape[drop:], element_type(value))
    return tensor.extract_slice(kind, value, *_slice_arguments(offsets, shape, steps))


def inserted(
    part: ir.Value, whole: ir.Value, offsets: Sequence[Size], shape: Sequence[Size], steps: Sequence[int] = ()
) -> ir.Value:
    return tensor.insert_slice(part, whole, *_slice_arguments(offsets, shape, steps))


def replay(steps: Sequence[ir.OpView], known: Mapping[ir.Value, ir.Value], wanted: ir.Value) -> ir.Value:
    """Copy operations that have no regions, with `known` values replaced, and return what becomes of `wanted`."""
    known = dict(known)
    for step in steps:
        copy = step.operation.clone()
        for position, operand in enumerate(step.operands):
            copy.operands[position] = known.get(operand, operand)
        known.update(zip(step.results, copy.results, strict=True))
    return known.get(wanted, wanted)


def _static(shape: Sequence[Size]) -> list[int]:
    return [length if isinstance(length, int) else ir.ShapedType.get_dynamic_size() for length in shape]


def _dynamic(shape: Sequence[Size]) -> list[ir.Value]:
    return [length for length in shape if not isinstance(length, int)]


def _slice_arguments(
    offsets: Sequence[Size], shape: Sequence[Size], steps: Sequence[int]
) -> tuple[list[ir.Value], list[ir.Value], list[ir.Value], list[int], list[int], list[int]]:
    """The dynamic offsets, sizes and strides of a slice, and then the static ones."""
    return _dynamic(offsets), _dynamic(shape), [], _static(offsets), _static(shape), list(steps) or [1] * len(shape)


def _runs(lengths: Sequence[int]) -> list[list[int]]:
    """[2, 1] gives [[0, 1], [2]]."""
    return [list(range(sum(lengths[:i]), sum(lengths[: i + 1]))) for i in range(len(lengths))]


def _runs_with_units(groups: Sequence[Sequence[Size]]) -> list[list[int]]:
    """One run of positions for each non-empty group. Empty groups, which are unit axes, join a neighbour's run."""
    starts = [i for i, group in enumerate(groups) if group]
    edges = [0, *starts[1:], len(groups)]
    return [list(range(edges[i], edges[i + 1])) for i in range(len(starts))]


def _reshaped(value: ir.Value, shape: Sequence[Size], runs: list[list[int]]) -> ir.Value:
    kind = tensor_type(shape, element_type(value))
    if len(shape) > shaped_type(value).rank:
        return tensor.expand_shape(kind, value, runs, _dynamic(shape), _static(shape))
    return tensor.collapse_shape(kind, value, runs) if len(shape) < shaped_type(value).rank else value
