"""Check at run time what the verifier checks for static shapes: that sizes agree, and that slices are in range.

Run it before anything is canonicalized. The canonicalizer assumes all this, and folds away the evidence.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce

from systolab.compiler.dialect.require import RequireOp
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, memref, tensor
from systolab.compiler.ir.indexing import Index
from systolab.compiler.ir.origin import origin_of
from systolab.compiler.ir.query import Size, find, rank, reassociation_of, shaped_type, static_shape
from systolab.compiler.ir.structured import Structured

_Is = arith.CmpIPredicate


def run(root: ir.Operation) -> None:
    for op in find(root, lambda name: name in _CHECKS or name.startswith("linalg.")):
        kinds = [value.type for value in (*op.operands, *op.results)]
        if not any(isinstance(kind, ir.UnrankedTensorType | ir.UnrankedMemRefType) for kind in kinds):
            with ir.InsertionPoint(op), op.location:
                _CHECKS.get(op.operation.name, _loops)(op)
        elif isinstance(op, tensor.CastOp | memref.CastOp) and shaped_type(op.result).has_rank:
            with ir.InsertionPoint(op), op.location:
                _ranking_cast(op)


def _loops(op: ir.OpView) -> None:
    is_dynamic = any(None in static_shape(value) for value in op.operands)
    if not is_dynamic or (nest := Structured.of(op)) is None:
        return
    lengths = [nest.size(loop) for loop in range(nest.loop_count)]
    for operand, subscripts in enumerate(nest.accesses):
        for axis, index in enumerate(subscripts):
            size, here = build.size(op.operands[operand], axis), _axis(operand, axis)
            if index.loop is None:
                _window(op, index, lengths, size, here)
            elif (first := nest.axes_of(index.loop)[0]) != (operand, axis):
                _equal(op, lengths[index.loop], size, f"{_axis(*first)} has size {{}}, but {here} has size {{}}")


def _window(op: ir.OpView, index: Index, lengths: Sequence[Size], size: Size, axis: str) -> None:
    reaches = (build.product([_sum([lengths[loop], -1]), step]) for loop, step in index.terms if step > 0)
    needed = _sum([index.offset, 1, *reaches])
    if not (isinstance(needed, int) and isinstance(size, int)):
        fits = _any(_compare(_Is.sle, needed, size), *(_compare(_Is.eq, length, 0) for length in lengths))
        _require(op, fits, f"{axis} has size {{}}, but its windows need {{}}", size, needed)


def _slice(op: ir.OpView) -> None:
    assert isinstance(op, tensor.ExtractSliceOp | tensor.InsertSliceOp | memref.SubViewOp)
    whole = op.dest if isinstance(op, tensor.InsertSliceOp) else op.source
    offsets, sizes, strides = (
        _mixed(getattr(op, f"static_{name}"), getattr(op, name)) for name in ("offsets", "sizes", "strides")
    )
    for axis, numbers in enumerate(zip(offsets, sizes, strides, strict=True)):
        offset, size, stride = numbers
        if static_shape(whole)[axis] is not None and all(isinstance(number, int) for number in numbers):
            continue
        length, last = build.size(whole, axis), _sum([offset, build.product([_sum([size, -1]), stride])])
        # Read as unsigned, a negative number is too large.
        is_inside = _all(_compare(_Is.sgt, size, 0), *(_compare(_Is.ult, end, length) for end in (offset, last)))
        message = f"a slice with offset {{}}, size {{}} and stride {{}} does not fit axis {axis}, which has size {{}}"
        _require(op, _any(is_inside, _compare(_Is.eq, size, 0)), message, *numbers, length)
    if isinstance(op, tensor.InsertSliceOp):
        unknown = [axis for axis, size in enumerate(static_shape(op.source)) if size is None]
        for axis, size in zip(unknown, op.sizes, strict=False):
            message = f"{_axis(0, axis)} has size {{}}, but the slice has size {{}}"
            _equal(op, build.size(op.source, axis), size, message)


def _cast(op: ir.OpView) -> None:
    for axis, size in enumerate(static_shape(op.result)):
        if size is not None:
            _equal(op, build.size(op.operands[0], axis), size, f"axis {axis} has size {{}}, but is cast to size {{}}")


def _ranking_cast(op: ir.OpView) -> None:
    def ask(question: str, *operands: ir.Value) -> ir.Value:
        name = op.operation.name.replace("cast", question)
        return ir.Operation.create(name, [ir.IndexType.get()], [op.operands[0], *operands]).result

    _equal(op, ask("rank"), rank(op.result), "its operand has rank {}, but is cast to rank {}")
    for axis, size in enumerate(static_shape(op.result)):
        if size is not None:
            _equal(op, ask("dim", build.index(axis)), size, f"axis {axis} has size {{}}, but is cast to size {{}}")


def _same_shapes(op: ir.OpView) -> None:
    """The operands agree on every axis but the one, if any, along which they are joined."""
    joined = op.dim.value if isinstance(op, tensor.ConcatOp) else None
    first, *others = op.operands
    for operand, value in enumerate(others, 1):
        for axis in (axis for axis in range(rank(first)) if axis != joined):
            message = f"{_axis(0, axis)} has size {{}}, but {_axis(operand, axis)} has size {{}}"
            _equal(op, build.size(first, axis), build.size(value, axis), message)
    if joined is not None:
        _result_size(op, joined, _sum([build.size(value, joined) for value in op.operands]))
        for axis in (axis for axis in range(rank(first)) if axis != joined):
            _result_size(op, axis, build.size(first, axis))


def _pad(op: ir.OpView) -> None:
    assert isinstance(op, tensor.PadOp)
    for axis, edges in enumerate(zip(_mixed(op.static_low, op.low), _mixed(op.static_high, op.high), strict=True)):
        if not all(isinstance(edge, int) for edge in edges):
            is_valid = _all(*(_compare(_Is.sge, edge, 0) for edge in edges))
            _require(op, is_valid, f"axis {axis} is padded by {{}} and {{}}, and neither may be negative", *edges)
        _result_size(op, axis, _sum([build.size(op.source, axis), *edges]))


def _expansion(op: ir.OpView) -> None:
    assert isinstance(op, tensor.ExpandShapeOp | memref.ExpandShapeOp)
    sizes = _mixed(op.static_output_shape, op.output_shape)
    for axis, group in enumerate(reassociation_of(op.reassociation)):
        total = build.product(sizes[position] for position in group)
        _equal(op, build.size(op.src, axis), total, f"axis {axis} has size {{}}, but is split into {{}} elements")


def _reshape(op: ir.OpView) -> None:
    assert isinstance(op, tensor.ReshapeOp | memref.ReshapeOp)
    if shaped_type(op.source).has_static_shape and shaped_type(op.result).has_static_shape:
        return
    read = tensor.extract if isinstance(op, tensor.ReshapeOp) else memref.load
    sizes = [read(op.shape, [build.index(axis)]) for axis in range(rank(op.result))]
    sizes = [size if str(size.type) == "index" else arith.index_cast(ir.IndexType.get(), size) for size in sizes]
    _equal(op, build.product(build.sizes(op.source)), build.product(sizes), "{} elements are reshaped into {}")
    for axis, size in enumerate(sizes):
        _result_size(op, axis, size)


def _allocation(op: ir.OpView) -> None:
    for size in list(op.operands)[: static_shape(op.result).count(None)]:
        if not _is_a_size(size):
            _require(op, _compare(_Is.sge, size, 0), "one of its sizes is {}", size)


def _is_a_size(value: ir.Value) -> bool:
    return not isinstance(value.owner, ir.Block) and value.owner.operation.name.endswith(".dim")


_CHECKS: dict[str, Callable[[ir.OpView], None]] = {
    **dict.fromkeys(("tensor.extract_slice", "tensor.insert_slice", "memref.subview"), _slice),
    **dict.fromkeys(("tensor.cast", "memref.cast"), _cast),
    **dict.fromkeys(("tensor.concat", "memref.copy", "bufferization.materialize_in_destination"), _same_shapes),
    **dict.fromkeys(("tensor.expand_shape", "memref.expand_shape"), _expansion),
    **dict.fromkeys(("tensor.reshape", "memref.reshape"), _reshape),
    **dict.fromkeys(("tensor.empty", "tensor.generate", "memref.alloc", "memref.alloca"), _allocation),
    "linalg.softmax": _same_shapes,
    "tensor.pad": _pad,
}


def _result_size(op: ir.OpView, axis: int, size: Size) -> None:
    if (declared := static_shape(op.result)[axis]) is not None:
        _equal(op, size, declared, f"axis {axis} of its result has size {{}}, but its type says {{}}")


def _equal(op: ir.OpView, a: Size, b: Size, message: str) -> None:
    if not (isinstance(a, int) and isinstance(b, int)):
        _require(op, _compare(_Is.eq, a, b), message, a, b)


def _require(op: ir.OpView, condition: ir.Value, message: str, *numbers: Size) -> None:
    name = origin_of(op).name.replace("{", "{{").replace("}", "}}")
    RequireOp(condition, [build.index(number) for number in numbers], ir.StringAttr.get(f"{name}: {message}"))


def _axis(operand: int, axis: int) -> str:
    return f"axis {axis} of operand {operand}"


def _mixed(static: Iterable[int], dynamic: Sequence[ir.Value]) -> list[Size]:
    values = iter(dynamic)
    return [next(values) if ir.ShapedType.is_dynamic_size(number) else number for number in static]


def _sum(terms: Sequence[Size]) -> Size:
    known = sum(term for term in terms if isinstance(term, int))
    unknown = [term for term in terms if not isinstance(term, int)]
    return reduce(arith.addi, unknown, build.index(known)) if unknown else known


def _compare(predicate: int, a: Size, b: Size) -> ir.Value:
    return arith.cmpi(predicate, build.index(a), build.index(b))


def _all(*conditions: ir.Value) -> ir.Value:
    return reduce(arith.andi, conditions)


def _any(*conditions: ir.Value) -> ir.Value:
    return reduce(arith.ori, conditions)
