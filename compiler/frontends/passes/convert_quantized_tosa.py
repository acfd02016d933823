"""Turn TOSA's rescales, and its pools and depthwise convolutions of bytes, into `standalone`'s operations.

Converters spell a quantized sum, product or mean as a widening to i32, an operation on i32, and a rescale. That whole
pattern is matched from its last rescale. What has a dynamic size or parameter is left to upstream's lowering.
"""

from dataclasses import replace
from math import prod

import numpy as np

from systolab.compiler.dialect.contraction import Contraction, Factor
from systolab.compiler.dialect.fixed_point import MAX_LEFT_SHIFT, Rescale, RescaleOp, Scaling, WideProduct
from systolab.compiler.dialect.quantized import Centred, Clamp, Pool, Window
from systolab.compiler.host.windows import sliding
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import array_of, tensor_constant
from systolab.compiler.ir.indexing import access
from systolab.compiler.ir.origin import keep_on_host
from systolab.compiler.ir.query import (
    bits,
    element_type,
    find,
    int_attribute,
    integer_range,
    integers_of,
    number_of,
    producer,
    replace_op,
    shaped_type,
    static_shape,
)

_DYNAMIC = "its shape is not static. Fix the sizes of the inputs, as in --size arg0.0=1"


def run(root: ir.Operation) -> None:
    conversions = {"tosa.rescale": _rescale, "tosa.max_pool2d": _max_pool, "tosa.avg_pool2d": _average_pool}
    conversions["tosa.depthwise_conv2d"] = _depthwise
    for op in find(root, conversions.__contains__):
        ends = op.operands[0], op.result
        if not all(isinstance(v.type, ir.RankedTensorType) and str(element_type(v)) in ("i8", "i32") for v in ends):
            continue
        if any(None in static_shape(value) for value in ends):
            if op.operation.name != "tosa.depthwise_conv2d":  # Its sums are recognized later, with any shape.
                keep_on_host(op, _DYNAMIC)
            continue
        with ir.InsertionPoint(op), op.location:
            result = conversions[op.operation.name](op)
        if result is not None:
            replace_op(op, result)


def _numbers(value: ir.Value, unsigned: bool = False) -> tuple[int, ...]:
    """What a constant holds, or nothing."""
    constant = producer(value, "tosa.const")
    array = array_of(constant.attributes["values"]) if constant else None
    return () if array is None else tuple(int(n) % 256 if unsigned else int(n) for n in array.astype(np.int64).flat)


def _rescale(op: ir.OpView) -> ir.Value | None:
    x, multipliers, shifts, input_zero, output_zero = op.operands
    from_unsigned, to_unsigned = (bool(number_of(op.attributes[f"{end}_unsigned"])) for end in ("input", "output"))
    zeros = _numbers(input_zero, from_unsigned) + _numbers(output_zero, to_unsigned)
    mode, gives_bytes = str(op.attributes["rounding_mode"]), bits(op.result) == 8
    if len(zeros) != 2 or "INEXACT" in mode or (not gives_bytes and (zeros[1] or to_unsigned)):
        return None
    scaling = Scaling(_numbers(multipliers), _numbers(shifts), "DOUBLE" in mode)
    clamp = Clamp(zeros[1], *integer_range(8, to_unsigned)) if gives_bytes else None
    rescale = Rescale(x, tuple(shaped_type(x).shape), scaling, clamp, from_unsigned, zeros[0])
    return None if any(rescale.faults()) else _with_producer(rescale).emit()


def _widening(value: ir.Value) -> Rescale | None:
    """The rescale that makes `value`, if that does no more than take a zero point off bytes and shift them left."""
    op = producer(value, RescaleOp)
    found = Rescale.of(op) if op else None
    if found is None or not found.takes_bytes or found.clamp or found.addend is not None:
        return None
    more = found.scaling.left_shift
    if more is None or found.left_shift + more > MAX_LEFT_SHIFT:
        return None
    return replace(found, scaling=Scaling.identity(), left_shift=found.left_shift + more)


def _with_producer(rescale: Rescale) -> Rescale:
    """The same rescale, together with the operation on widened bytes that makes its input."""
    if rescale.takes_bytes:
        return rescale
    starts = [_widening(rescale.input)]
    if add := producer(rescale.input, "tosa.add"):
        pairs = list(add.operands), list(add.operands)[::-1]
        starts += [replace(start, addend=other) for own, other in pairs if (start := _widening(own))]
    for start in filter(None, starts):
        whole = replace(start, shape=rescale.shape, scaling=rescale.scaling, clamp=rescale.clamp)
        if not any(whole.faults()):
            return whole
    made = _product(rescale.input)
    made = _sum(rescale.input) if made is None else made
    return rescale if made is None else replace(rescale, input=made)


def _centred(value: ir.Value) -> Centred | None:
    found = _widening(value)
    return Centred(found.input, found.unsigned, found.zero_point) if found and not found.left_shift else None


def _product(value: ir.Value) -> ir.Value | None:
    op = producer(value, "tosa.mul")
    if op is None or _numbers(op.operands[2]) != (0,):
        return None
    a, b = _centred(op.operands[0]), _centred(op.operands[1])
    with op.location:
        return WideProduct(a, b).emit() if a and b else None


def _sum(value: ir.Value) -> ir.Value | None:
    """Sums along adjacent axes are one window of a pool."""
    source, axes, last = value, set(), producer(value, "tosa.reduce_sum")
    while op := producer(source, "tosa.reduce_sum"):
        source = op.operands[0]
        axes.add(int_attribute(op, "axis"))
    x = _centred(source)
    if last is None or x is None or max(axes) - min(axes) >= len(axes) or 0 in (shape := shaped_type(source).shape):
        return None
    batch, count, channels = map(prod, (shape[: min(axes)], shape[min(axes) : max(axes) + 1], shape[max(axes) + 1 :]))
    with last.location:
        image = build.reshaped(x.tensor, [batch, 1, count, channels])
        sums = Pool("sum", image, x.unsigned, Window(1), Window(count), x.zero_point).emit()
        return build.reshaped(sums, shaped_type(value).shape)


def _depthwise(op: ir.OpView) -> ir.Value | None:
    """Upstream adds the bias afterwards, which would separate the sums from their rescale."""
    image, filters, bias, *zero_points = op.operands
    if bits(filters) != 8 or any(None in static_shape(value) for value in op.operands):
        return None
    (*kernel, channels, copies), shape = shaped_type(filters).shape, shaped_type(op.result).shape
    if copies != 1 or static_shape(bias) != (channels,):
        return None
    stride, dilation, pad = (integers_of(op.attributes[name]) for name in ("stride", "dilation", "pad"))
    windows = list(map(Window, kernel, stride, dilation, pad[::2], pad[1::2]))
    zeros = [
        tensor_constant(np.array(n[0], np.int8)) if (n := _numbers(z)) else build.reshaped(z, []) for z in zero_points
    ]
    lhs = Factor(image, (*access([0]), *map(sliding, windows, (1, 2), (4, 5)), *access([3])), zero_point=zeros[0])
    rhs = Factor(build.reshaped(filters, [*kernel, channels]), access([4, 5, 3]), zero_point=zeros[1])
    edges = (0, 0), *((window.before, window.after) for window in windows), (0, 0)
    return Contraction(
        lhs, rhs, build.broadcast(bias, shape, range(3)), access(range(4)), edges if any(pad) else ()
    ).emit()


def _pool(op: ir.OpView) -> Pool | None:
    kernel, stride, pad = (integers_of(op.attributes[name]) for name in ("kernel", "stride", "pad"))
    height, width = map(Window, kernel, stride, (1, 1), pad[::2], pad[1::2])
    pool = Pool("max", op.operands[0], False, height, width)
    return None if any(pool.faults()) or pool.result_type() != op.result.type else pool


def _max_pool(op: ir.OpView) -> ir.Value | None:
    return pool.emit() if (pool := _pool(op)) else None


def _average_pool(op: ir.OpView) -> ir.Value | None:
    pool, zeros = _pool(op), _numbers(op.operands[1]) + _numbers(op.operands[2])
    if pool is None or len(zeros) != 2:
        return None
    sums = replace(pool, kind="sum", zero_point=zeros[0]).emit()
    (batch, *_, channels), (_, rows, columns, _) = shaped_type(sums).shape, shaped_type(pool.image).shape
    counts = [m * n for m in pool.height.taps_inside(rows) for n in pool.width.taps_inside(columns)]
    # Where the counts differ, each image becomes one row, in which every element has its own multiplier.
    counts = counts[:1] if min(counts) == max(counts) else [count for count in counts for _ in range(channels)]
    shape = tuple(shaped_type(sums).shape) if len(counts) == 1 else (batch, len(counts))
    powers = [(count - 1).bit_length() for count in counts]
    multipliers = tuple((2**30 + 1 << power) // count for power, count in zip(powers, counts, strict=True))
    scaling = Scaling(multipliers, tuple(30 + power for power in powers))
    averages = Rescale(build.reshaped(sums, shape), shape, scaling, Clamp(zeros[1], -128, 127)).emit()
    return build.reshaped(averages, shaped_type(sums).shape)
