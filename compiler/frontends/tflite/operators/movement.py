"""Operators that only move elements. As in TFLite Micro, bytes keep their values whatever the output's scale is."""

import math
from collections.abc import Mapping
from itertools import accumulate, pairwise

import numpy as np

from systolab.compiler.frontends.onnx.graph.folding import round_half_away
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Unsupported, Value, constant
from systolab.compiler.frontends.tflite.call import Call, Translation


def _axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise Invalid(f"there is no axis {axis} among {rank}")
    return axis % rank


def _reshape(call: Call) -> Value:
    """The new shape is an input, or an option in older files. Failing both, it is the output's."""
    x, given, option = call[0], call.optional(1), call.operator.options.get("new_shape")
    if given and given.rank == 1 and (given.is_known or call.output.open_axes):
        shape = call.integers(1, "shape")
    else:
        shape = list(option if isinstance(option, tuple) and option and option != (0,) else call.output.shape)
    if shape.count(-1) == 1:
        shape[shape.index(-1)] = x.size // -math.prod(shape)
    return call.b.reshape(x, shape)


def _squeeze(call: Call) -> Value:
    x, given = call[0], call.operator.options.get("squeeze_dims")
    axes = [_axis(axis, x.rank) for axis in given] if given and isinstance(given, tuple) else range(x.rank)
    return call.b.reshape(x, [length for axis, length in enumerate(x.shape) if axis not in axes or length != 1])


def _with_new_axis(call: Call, x: Value, axis: int) -> Value:
    axis = _axis(axis, x.rank + 1)
    return call.b.reshape(x, (*x.shape[:axis], 1, *x.shape[axis:]))


def _concatenation(call: Call) -> Value:
    if call.option("fused_activation_function"):
        raise Unsupported("with a fused activation")
    parts = [call[i] for i in range(len(call.values))]
    if call.output.dtype == np.uint8:
        parts = [_in_output_scale(call, i) for i in range(len(parts))]
    return call.b.op("Concat", *parts, axis=call.option("axis"))


def _in_output_scale(call: Call, position: int) -> Value:
    """Only the older unsigned models join tensors of different scales."""
    if not call.output.scales.size or call.quantization(position) == call.result:
        return call[position]
    given, result = call.quantization(position), call.result
    ratio = np.float32(given.scale) * (np.float32(1) / np.float32(result.scale))
    steps = round_half_away(given.levels.astype(np.float32) * ratio + np.float32(-given.zero_point) * ratio)
    return call.lookup(call[position], np.clip(steps + result.zero_point, 0, 255))


def _pack(call: Call) -> Value:
    axis = call.option("axis")
    return call.b.op("Concat", *(_with_new_axis(call, call[i], axis) for i in range(len(call.values))), axis=axis)


def _unpack(call: Call) -> list[Value]:
    x = call[0]
    axis = _axis(call.option("axis"), x.rank)
    parts = _parts(call, x, axis, [1] * len(call.operator.outputs))
    return [call.b.reshape(part, x.shape[:axis] + x.shape[axis + 1 :]) for part in parts]


def _split(call: Call) -> list[Value]:
    x, count = call[1], len(call.operator.outputs)
    axis = _axis(call.integers(0, "axis")[0], x.rank)
    return _parts(call, x, axis, [x.shape[axis] // count] * count)


def _split_v(call: Call) -> list[Value]:
    x, lengths = call[0], call.integers(1, "size_splits")
    axis = _axis(call.integers(2, "axis")[0], x.rank)
    return _parts(call, x, axis, [x.shape[axis] - sum(lengths) - 1 if n == -1 else n for n in lengths])


def _parts(call: Call, x: Value, axis: int, lengths: list[int]) -> list[Value]:
    if sum(lengths) != x.shape[axis] or min(lengths) < 0:
        raise Invalid(f"an axis of length {x.shape[axis]} does not split into {len(lengths)} such parts")
    return [call.b.take(x, range(*edges), axis) for edges in pairwise([0, *accumulate(lengths)])]


def _slice(call: Call) -> Value:
    x = call[0]
    for axis, (length, begin, size) in enumerate(
        zip(x.shape, call.integers(1, "begin"), call.integers(2, "size"), strict=True)
    ):
        end = length if size == -1 else begin + size
        if not 0 <= begin <= end <= length:
            raise Invalid(f"{begin} to {end} lies outside an axis of length {length}")
        x = call.b.take(x, range(begin, end), axis)
    return x


def _strided_slice(call: Call) -> Value:
    if call.option("ellipsis_mask") or call.option("new_axis_mask") or call.option("offset"):
        raise Unsupported("with `ellipsis_mask`, `new_axis_mask` or `offset`")
    x, shape = call[0], []
    ranges = zip(call.integers(1, "begin"), call.integers(2, "end"), call.integers(3, "strides"), strict=True)
    for axis, (begin, end, stride) in enumerate(ranges):
        from_start, to_end, shrinks = (call.option(f"{n}_mask") >> axis & 1 for n in ("begin", "end", "shrink_axis"))
        chosen = range(x.shape[axis])[None if from_start else begin : None if to_end or shrinks else end : stride]
        x = call.b.take(x, [chosen[0]] if shrinks else chosen, axis)
        shape.append(None if shrinks else len(chosen))
    return call.b.reshape(x, [length for length in (*shape, *x.shape[len(shape) :]) if length is not None])


def _pad(call: Call) -> Value:
    return padded(call, call[0], call.integers(1, "paddings"), call.optional(2))


def padded(call: Call, x: Value, edges: list[int], filler: Value | None = None) -> Value:
    """`edges` has the amounts before and after each axis in turn. The filler is zero unless it is given."""
    if min(edges, default=0) < 0:
        raise Invalid("it has negative padding")
    pads = constant(edges[::2] + edges[1::2], np.int64)
    zero = int(call.output.zero_points[0]) if call.is_quantized and call.output.scales.size else 0
    return call.b.op("Pad", x, pads, call.b.reshape(filler or constant(zero, x.dtype), ()))


def _mirror_pad(call: Call) -> Value:
    x, edges, mode = call[0], call.integers(1, "paddings"), call.option("mode")
    for axis, (length, before, after) in enumerate(zip(x.shape, edges[::2], edges[1::2], strict=True)):
        if max(before, after) > length:
            raise Invalid(f"it mirrors more than the {length} elements of an axis")
        x = call.b.take(x, np.pad(np.arange(length), (before, after), "symmetric" if mode else "reflect"), axis)
    return x


def _gather(call: Call) -> Value:
    if call.option("batch_dims"):
        raise Unsupported("with `batch_dims`")
    return call.b.op("Gather", call[0], call[1], axis=call.option("axis"))


def _embedding_lookup(call: Call) -> Value:
    if call[1].dtype != call.output.dtype:
        raise Unsupported("with a table of another type than its output")
    return call.b.op("Gather", call[1], call[0], axis=0)


OPERATORS: Mapping[str, Translation] = {
    "RESHAPE": _reshape,
    "SQUEEZE": _squeeze,
    "EXPAND_DIMS": lambda call: _with_new_axis(call, call[0], call.integers(1, "axis")[0]),
    "SHAPE": lambda call: constant(call[0].shape, call.output.dtype),
    "TRANSPOSE": lambda call: call.b.transpose(call[0], [_axis(i, call[0].rank) for i in call.integers(1, "perm")]),
    "CONCATENATION": _concatenation,
    "PACK": _pack,
    "UNPACK": _unpack,
    "SPLIT": _split,
    "SPLIT_V": _split_v,
    "SLICE": _slice,
    "STRIDED_SLICE": _strided_slice,
    "PAD": _pad,
    "PADV2": _pad,
    "MIRROR_PAD": _mirror_pad,
    "GATHER": _gather,
    "EMBEDDING_LOOKUP": _embedding_lookup,
    "TILE": lambda call: call.b.op("Tile", call[0], constant(call.integers(1, "multiples"), np.int64)),
    "FILL": lambda call: call.b.op("Expand", call[1], constant(call.integers(0, "dims"), np.int64)),
    "BROADCAST_TO": lambda call: call.b.op("Expand", call[0], constant(call.integers(1, "shape"), np.int64)),
}
