"""Requantization, sums, products, tables and pools: `standalone`'s operations on bytes, and their float equivalents."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from systolab.compiler.dialect.fixed_point import Rescale, WideProduct
from systolab.compiler.dialect.lookup import Lookup, every_byte
from systolab.compiler.dialect.quantized import Addend, Centred, Pool, QuantizedAdd, QuantizedMul, Requantize, ShiftAdd
from systolab.compiler.frontends.onnx.emit.contractions import as_image, from_image
from systolab.compiler.frontends.onnx.emit.elementwise import cast_to
from systolab.compiler.frontends.onnx.emit.layout import inverse
from systolab.compiler.frontends.onnx.emit.tensors import Tensor, common_order
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own
from systolab.compiler.host.windows import reduce_windows
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.constants import tensor_constant, type_of
from systolab.compiler.ir.query import expect, shaped_type


def requantize(node: Node, sums: Tensor) -> Tensor:
    """The sums come straight from a layer, so their buffer has its channels last."""
    value = expect(sums.buffer, ir.Value)
    if "bias" in node.attributes:
        value = ShiftAdd(value, tensor_constant(node.attributes["bias"]), node.attributes["shift"]).emit()
    op = Requantize(value, tensor_constant(node.attributes["scale"]), node.attributes["clamp"])
    return sums.holding(op.emit(), node.results[0].dtype)


def rescale(node: Node, x: Tensor, addend: Tensor | None = None) -> Tensor:
    rank, more = len(node.shape), addend.with_rank(len(node.shape)).value() if addend else None
    op = Rescale(x.with_rank(rank).value(), node.shape, unsigned=x.unsigned, addend=more, **node.attributes)
    return Tensor.of(op.emit(), node.results[0].dtype)


def wide_product(node: Node, *sides: Tensor) -> Tensor:
    terms = zip(sides, node.attributes["zero_points"], strict=True)
    a, b = (Centred(side.with_rank(len(node.shape)).value(), side.unsigned, zero_point) for side, zero_point in terms)
    return Tensor.of(WideProduct(a, b).emit(), node.results[0].dtype)


def lookup(node: Node, x: Tensor) -> Tensor:
    table, value = node.attributes["table"], expect(x.buffer, ir.Value)
    is_same_bits = np.array_equal(table.view(np.uint8), every_byte(unsigned=True))
    return x.holding(value if is_same_bits else Lookup(value, table).emit(), node.results[0].dtype)


def add(node: Node, *sides: Tensor) -> Tensor:
    def emit(values: Sequence[ir.Value]) -> ir.Value:
        terms = zip(values, sides, node.attributes["zero_points"], node.attributes["factors"], strict=True)
        a, b = (Addend(value, side.unsigned, zero_point, factor) for value, side, zero_point, factor in terms)
        return QuantizedAdd(a, b, node.attributes["shift"], node.attributes["clamp"]).emit()

    return _of_two(node, sides, emit)


def multiply(node: Node, *sides: Tensor) -> Tensor:
    def emit(values: Sequence[ir.Value]) -> ir.Value:
        terms = zip(values, sides, node.attributes["zero_points"], strict=True)
        a, b = (Centred(value, side.unsigned, zero_point) for value, side, zero_point in terms)
        # The npu passes `a` through its array, which can spread one byte over a row, and keeps a small `b` on chip.
        lengths = zip(shaped_type(a.tensor).shape, shaped_type(b.tensor).shape, strict=True)
        columns = next((pair for pair in reversed(list(lengths)) if pair != (1, 1)), (1, 1))
        sizes = [math.prod(side.shape) for side in sides]
        if (columns[1] == 1, sizes[1]) > (columns[0] == 1, sizes[0]):
            a, b = b, a
        return QuantizedMul.scaled_by(node.attributes["ratio"], a, b, node.attributes["clamp"]).emit()

    return _of_two(node, sides, emit)


def _of_two(node: Node, sides: Sequence[Tensor], emit: Callable[[Sequence[ir.Value]], ir.Value]) -> Tensor:
    """An operation on two tensors of the result's rank, in the order of the larger one's buffer."""
    dtype, order = node.results[0].dtype, common_order(sides, len(node.shape))
    whole = [side for side in sides if side.data is None and side.shape == node.shape]
    leader = max(whole, key=lambda side: not side.layout.is_row_major, default=None)
    # A buffer may be in an order that no permutation of the axes gives. Only whole tensors can follow it then.
    if leader and not _is_permuted(leader, order):
        sides = [s if s.data is None else Tensor.known(np.broadcast_to(s.data, node.shape)) for s in sides]
    if leader and all(side.shape == node.shape for side in sides):
        return leader.holding(emit([side.value_like(leader) for side in sides]), dtype)
    return Tensor.of(emit([side.transposed(order).value() for side in sides]), dtype).transposed(inverse(order))


def _is_permuted(tensor: Tensor, order: Sequence[int]) -> bool:
    layout = tensor.layout.transposed(order)
    return layout is not None and layout.is_row_major


def pool(node: Node, tensor: Tensor) -> Tensor:
    image, windows = as_image(tensor, node.attributes["windows"])
    is_max, zero_point, dtype = node.op == Own.MAX_POOL, node.attributes.get("zero_point", 0), node.results[0].dtype
    if node[0].is_bytes and len(windows) == 2:
        op = Pool("max" if is_max else "sum", image.value(), image.unsigned, windows[0], windows[1], zero_point)
        return from_image(op.emit(), dtype, node)

    if not node[0].is_bytes:
        wide = np.dtype(np.float64 if dtype == np.float64 else np.float32)
        neutral, combine = (-math.inf, arith.maximumf) if is_max else (0, arith.addf)
        totals = reduce_windows(cast_to(image, wide).value(), windows, neutral, (type_of(wide), neutral), combine)
        return cast_to(from_image(totals, wide, node), dtype)

    def add_byte(byte: ir.Value, total: ir.Value) -> ir.Value:
        return arith.addi(total, arith.subi(build.cast(byte, 32, image.unsigned), build.scalar(total.type, zero_point)))

    least = np.iinfo(image.dtype).min
    larger = arith.maxui if image.unsigned else arith.maxsi
    filler, start, step = (least, least, larger) if is_max else (zero_point, 0, add_byte)
    return from_image(reduce_windows(image.value(), windows, filler, (type_of(dtype), start), step), dtype, node)
