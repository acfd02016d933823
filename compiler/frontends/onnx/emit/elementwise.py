"""Elementwise work on the host: casts, clipping, quantizing and dequantizing."""

import numpy as np

from systolab.compiler.frontends.onnx.emit.tensors import Tensor, elementwise
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, is_float
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, math
from systolab.compiler.ir.constants import type_of
from systolab.compiler.ir.indexing import access, identity
from systolab.compiler.ir.query import rank, shaped_type, width_of
from systolab.signature import DType

_F32 = np.dtype(np.float32)


def cast(node: Node, x: Tensor) -> Tensor:
    return cast_to(x, node.results[0].dtype)


def cast_to(x: Tensor, dtype: DType) -> Tensor:
    if x.data is not None:
        return Tensor.known(x.data.astype(dtype))
    if x.dtype == dtype or ({x.dtype.kind, dtype.kind} == set("iu") and x.dtype.itemsize == dtype.itemsize):
        return Tensor(x.buffer, x.layout, dtype, x.owner, x.copies)
    return elementwise([x], dtype, lambda element: _converted(element, x.dtype, dtype))


def extreme(node: Node, x: Tensor, y: Tensor) -> Tensor:
    if is_float(x.dtype):
        larger, smaller = arith.maximumf, arith.minimumf
    else:
        larger, smaller = (arith.maxui, arith.minui) if x.unsigned else (arith.maxsi, arith.minsi)
    return elementwise([x, y], x.dtype, larger if node.op == Own.MAXIMUM else smaller)


def log1p(_: Node, x: Tensor) -> Tensor:
    return elementwise([x], x.dtype, math.log1p)


def quantize(node: Node, x: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    dtype = node.results[0].dtype
    limits, rounded = np.iinfo(dtype), math.round if "halves_away" in node.attributes else math.roundeven

    def compute(element: ir.Value, step: ir.Value, zero: ir.Value) -> ir.Value:
        steps = arith.addf(rounded(arith.divf(element, step)), _converted(zero, dtype, _F32))
        steps = arith.maxnumf(steps, build.scalar(steps.type, limits.min))
        steps = arith.minnumf(steps, build.scalar(steps.type, limits.max))
        return build.cast(arith.fptosi(build.integer(32), steps), limits.bits)

    return elementwise([x, scale, zero_point], dtype, compute)


def dequantize(_: Node, x: Tensor, scale: Tensor, zero_point: Tensor) -> Tensor:
    def compute(element: ir.Value, step: ir.Value, zero: ir.Value) -> ir.Value:
        return arith.mulf(arith.subf(_converted(element, x.dtype, _F32), _converted(zero, x.dtype, _F32)), step)

    return elementwise([x, scale, zero_point], _F32, compute)


def rescale(node: Node, sums: Tensor) -> Tensor:
    def compute(total: ir.Value, scale: ir.Value, offset: ir.Value | None = None) -> ir.Value:
        scaled = arith.mulf(arith.sitofp(scale.type, total), scale)
        return scaled if offset is None else arith.addf(scaled, offset)

    arrays = (node.attributes[name] for name in ("scale", "offset"))
    return elementwise([sums, *(Tensor.known(np.asarray(a)) for a in arrays if a is not None)], _F32, compute)


def value_range(_: Node, x: Tensor) -> list[Tensor]:
    """Each column's extreme comes first, so that the long loop is one that vectorizes as it stands."""
    elements = x.transposed(x.layout.axis_order()).with_rank(max(x.rank, 1)).value()
    everywhere = identity(rank(elements))
    extremes = []
    for choose in (arith.minnumf, arith.maxnumf):
        start = build.filled(shaped_type(elements).shape[-1:], type_of(_F32))
        columns = build.generic([(elements, everywhere)], (start, everywhere[-1:]), choose)
        extremes.append(build.generic([(columns, access([0]))], (build.filled([], type_of(_F32)), ()), choose))
    return [Tensor.of(extreme, _F32) for extreme in extremes]


def _converted(element: ir.Value, old: DType, new: DType) -> ir.Value:
    kind, unsigned = type_of(new), old.kind in "ub"
    if old == new:
        return element
    if new.kind == "b":
        zero = build.scalar(element.type, 0)
        if is_float(old):
            return arith.cmpf(arith.CmpFPredicate.UNE, element, zero)
        return arith.cmpi(arith.CmpIPredicate.ne, element, zero)
    if not is_float(old):
        if is_float(new):
            return (arith.uitofp if unsigned else arith.sitofp)(kind, element)
        return build.cast(element, width_of(kind), unsigned)
    if not is_float(new):
        return _truncated(element, old, new)
    if old.itemsize == new.itemsize:
        return arith.truncf(kind, arith.extf(type_of(_F32), element))
    return (arith.extf if new.itemsize > old.itemsize else arith.truncf)(kind, element)


def _truncated(element: ir.Value, old: DType, new: DType) -> ir.Value:
    """ONNX leaves a float beyond the integer's range undefined. It is clamped, so that all backends agree."""
    wide = _converted(element, old, np.dtype(np.float64))
    limits = np.iinfo(np.uint64 if new == np.uint64 else np.int64)
    wide = arith.maxnumf(wide, build.scalar(wide.type, limits.min))
    wide = arith.minnumf(wide, build.scalar(wide.type, np.nextafter(float(limits.max), 0)))
    convert = arith.fptoui if new == np.uint64 else arith.fptosi
    return build.cast(convert(build.integer(64), wide), 8 * new.itemsize)
