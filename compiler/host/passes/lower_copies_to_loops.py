"""Turn each `memref.copy` that is no plain `memcpy` into loops. Upstream would call a slow, generic routine.

Rows that are dense on both sides are copied whole, which LLVM compiles many times faster than a loop over elements.
"""

from collections.abc import Sequence
from itertools import takewhile

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, memref, scf
from systolab.compiler.ir.constants import dtype_of
from systolab.compiler.ir.indexing import identity
from systolab.compiler.ir.query import Size, find, memref_type, shaped_type, static_shape


def run(root: ir.Operation) -> None:
    for op in find(root, memref.CopyOp):
        ranked = [kind for kind in (op.source.type, op.target.type) if isinstance(kind, ir.MemRefType)]
        if len(ranked) < 2 or all(map(_is_row_major, ranked)):
            continue
        dense = min(_dense_axes(op.source), _dense_axes(op.target))
        dtype = dtype_of(shaped_type(op.source).element_type)
        with ir.InsertionPoint(op), op.location:
            if dense and dtype is not None:
                sizes = build.sizes(op.source)
                sides = [_Addresses(value, dtype.itemsize) for value in (op.target, op.source)]
                _copy_rows(sides, sizes[:-dense], [], build.product([dtype.itemsize, *sizes[-dense:]]))
            else:
                everywhere = identity(shaped_type(op.source).rank)
                build.generic([(op.source, everywhere)], (op.target, everywhere), lambda element, _: element)
        op.erase()


class _Addresses:
    def __init__(self, value: ir.Value, element_bytes: int) -> None:
        rank = memref_type(value).rank
        _, self._offset, *numbers = memref.ExtractStridedMetadataOp(value).results
        self._strides, self._element_bytes = numbers[rank:], element_bytes
        fields = ir.Type.parse(f"!llvm.struct<(ptr, ptr, i64, array<{rank} x i64>, array<{rank} x i64>)>")
        descriptor = ir.Operation.create("builtin.unrealized_conversion_cast", [fields], [value]).result
        position = {"position": ir.DenseI64ArrayAttr.get([1])}
        self._base = ir.Operation.create(
            "llvm.extractvalue", [ir.Type.parse("!llvm.ptr")], [descriptor], position
        ).result

    def of_row(self, indices: Sequence[ir.Value]) -> ir.Value:
        offset: ir.Value = self._offset
        for index, stride in zip(indices, self._strides, strict=False):
            offset = arith.addi(offset, arith.muli(index, stride))
        attributes = {
            "elem_type": ir.TypeAttr.get(build.integer(8)),
            "rawConstantIndices": ir.DenseI32ArrayAttr.get([-(2**31)]),  # The mark of an index that is an operand.
        }
        operands = [self._base, _i64(build.product([offset, self._element_bytes]))]
        return ir.Operation.create("llvm.getelementptr", [self._base.type], operands, attributes).result


def _copy_rows(sides: Sequence[_Addresses], sizes: Sequence[Size], indices: list[ir.Value], row_bytes: Size) -> None:
    if len(indices) == len(sizes):
        operands = [*(side.of_row(indices) for side in sides), _i64(row_bytes)]
        ir.Operation.create("llvm.intr.memmove", [], operands, {"isVolatile": ir.BoolAttr.get(False)})
        return
    loop = scf.ForOp(build.index(0), build.index(sizes[len(indices)]), build.index(1))
    with ir.InsertionPoint(loop.body):
        _copy_rows(sides, sizes, [*indices, loop.induction_variable], row_bytes)
        scf.YieldOp([])


def _dense_axes(value: ir.Value) -> int:
    """How many of the last axes are known to lie in one run of memory."""
    kind = memref_type(value)
    if _is_row_major(kind):
        return kind.rank
    if kind.memory_space is not None or not isinstance(kind.layout, ir.StridedLayoutAttr):
        return 0
    shape, strides = static_shape(value), kind.layout.strides

    def is_dense(axis: int) -> bool:
        later = shape[axis + 1 :]
        return None not in later and strides[axis] == build.product(size or 0 for size in later)

    return len(list(takewhile(is_dense, reversed(range(len(shape))))))


def _is_row_major(kind: ir.MemRefType) -> bool:
    return bool(kind == ir.MemRefType.get(kind.shape, kind.element_type))


def _i64(size: Size) -> ir.Value:
    return arith.index_cast(build.integer(64), build.index(size))
