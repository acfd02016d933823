"""Requantization, addition and pools: `standalone`'s operations on bytes, and their float equivalents."""

import math

import numpy as np

from systolab.compiler.dialect.fixed_point import Rescale
from systolab.compiler.dialect.quantized import Addend, Pool, QuantizedAdd, Requantize
from systolab.compiler.frontends.onnx.emit.contractions import as_image, from_image
from systolab.compiler.frontends.onnx.emit.elementwise import cast_to
from systolab.compiler.frontends.onnx.emit.tensors import Tensor
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own
from systolab.compiler.host.windows import reduce_windows
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.constants import tensor_constant, type_of
from systolab.compiler.ir.query import expect


def requantize(node: Node, sums: Tensor) -> Tensor:
    """The sums come straight from a layer, so their buffer has its channels last."""
    op = Requantize(expect(sums.buffer, ir.Value), tensor_constant(node.attributes["scale"]), node.attributes["clamp"])
    return sums.holding(op.emit(), node.results[0].dtype)


def rescale(node: Node, x: Tensor, addend: Tensor | None = None) -> Tensor:
    rank, more = len(node.shape), addend.with_rank(len(node.shape)).value() if addend else None
    op = Rescale(x.with_rank(rank).value(), node.shape, unsigned=x.unsigned, addend=more, **node.attributes)
    return Tensor.of(op.emit(), node.results[0].dtype)


def add(node: Node, *sides: Tensor) -> Tensor:
    computed = [side for side in sides if side.data is None]
    leader = max(computed, key=lambda side: not side.layout.is_row_major)
    terms = zip(sides, node.attributes["zero_points"], node.attributes["factors"], strict=True)
    a, b = (Addend(side.value_like(leader), side.unsigned, zero_point, factor) for side, zero_point, factor in terms)
    op = QuantizedAdd(a, b, node.attributes["shift"], node.attributes["clamp"])
    return leader.holding(op.emit(), node.results[0].dtype)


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
