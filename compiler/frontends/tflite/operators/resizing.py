"""Operators that change an image's height and width."""

from collections.abc import Mapping
from functools import partial

import numpy as np
from numpy.typing import NDArray

from systolab.compiler.dialect.fixed_point import Scaling
from systolab.compiler.dialect.quantized import Clamp
from systolab.compiler.frontends.onnx.graph.folding import round_half_away
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Unsupported, Value, constant
from systolab.compiler.frontends.tflite.call import Call, Translation
from systolab.compiler.frontends.tflite.operators.layers import CHANNELS_FIRST, CHANNELS_LAST
from systolab.compiler.frontends.tflite.operators.movement import padded

_UNIT = 1 << 10
"""A pixel, in the fixed-point positions of a bilinear resize."""


def _lengths(call: Call) -> list[tuple[int, int, int]]:
    """For the height and the width: the axis, its length and its new length."""
    x, lengths = call[0], call.integers(1, "size")
    if x.rank != 4 or len(lengths) != 2 or not all(0 < length < 2**16 for length in lengths):
        raise Invalid(f"it cannot resize {list(x.shape)} to {lengths}")
    return list(zip((1, 2), x.shape[1:3], lengths, strict=True))


def _steps(call: Call, length: int, resized: int) -> tuple[int, int]:
    """So many pixels of the input are so many of the output."""
    less = int(call.option("align_corners") and resized > 1)
    return length - less, resized - less


def _positions(call: Call, length: int, resized: int) -> NDArray[np.float32]:
    old, new = _steps(call, length, resized)
    centres = np.arange(resized, dtype=np.float32) + np.float32(0.5 * call.option("half_pixel_centers"))
    return centres * (np.float32(old) / np.float32(new))


def _nearest(call: Call) -> Value:
    x = call[0]
    for axis, length, resized in _lengths(call):
        positions = _positions(call, length, resized)
        nearest = round_half_away(positions) if call.option("align_corners") else np.floor(positions)
        x = call.b.take(x, np.minimum(nearest, length - 1), axis)
    return x


def _bilinear(call: Call) -> Value:
    if not call.is_float and call[0].dtype != np.int8:
        raise Unsupported(f"on {call[0].dtype.name}")
    b, is_centred = call.b.because("the weights of its pixels have more than 8 bits"), call.option("half_pixel_centers")
    b, x = (call.b, call[0]) if call.is_float else (b, b.cast(call[0], np.int32))
    for axis, length, resized in _lengths(call):
        if call.is_float:
            unit, positions = 1, _positions(call, length, resized).astype(np.float64) - 0.5 * is_centred
        else:
            old, new = _steps(call, length, resized)
            unit, step = _UNIT, (_UNIT * old + new // 2) // new
            positions = np.arange(resized, dtype=np.float64) * step + (step // 2 - _UNIT // 2) * is_centred
        below = np.clip(positions // unit, 0, length - 1)
        above, share = np.clip(-(-positions // unit), 0, length - 1), positions - below * unit
        terms = [
            b.op("Mul", tap, b.along(constant(weights, x.dtype), axis, tap.shape))
            for tap, weights in ((b.take(x, below, axis), unit - share), (b.take(x, above, axis), share))
        ]
        x = b.op("Add", *terms)
    if call.is_float:
        return x
    # Twice the sum passes the first rounding unchanged, and the second takes halves away from zero.
    return call.rescale(b.op("Add", x, x), Scaling((1 << 30,), (51,), rounds_twice=True), Clamp(0, -128, 127))


def _blocks(op: str, call: Call) -> Value:
    if call.option("block_size") < 1:
        raise Invalid("its `block_size` is not positive")
    moved = call.b.op(op, call.b.transpose(call[0], CHANNELS_FIRST), blocksize=call.option("block_size"))
    return call.b.transpose(moved, CHANNELS_LAST)


def _block_parameters(call: Call, name: str) -> tuple[Value, list[int], list[int]]:
    """The input, the block's shape and the edges, as if there were two spatial axes even where there is one."""
    x, block, edges = call[0], call.integers(1, "block_shape"), call.integers(2, name)
    if x.rank not in (3, 4) or len(block) != x.rank - 2 or min(block) < 1 or min(edges) < 0:
        raise Invalid(f"blocks of {block} with the {name} {edges} do not fit {list(x.shape)}")
    if x.rank == 3:
        return call.b.reshape(x, (*x.shape[:2], 1, x.shape[2])), [*block, 1], [*edges, 0, 0]
    return x, block, edges


def _space_to_batch(call: Call) -> Value:
    b, (x, (rows, columns), edges) = call.b, _block_parameters(call, "paddings")
    x = padded(call, x, [0, 0, *edges, 0, 0])
    n, h, w, c = x.shape
    x = b.transpose(b.reshape(x, (n, h // rows, rows, w // columns, columns, c)), (2, 4, 0, 1, 3, 5))
    return b.reshape(x, (rows * columns * n, *x.shape[3 : 1 + call[0].rank], c))


def _batch_to_space(call: Call) -> Value:
    b, (x, (rows, columns), edges) = call.b, _block_parameters(call, "crops")
    n, h, w, c = x.shape
    x = b.transpose(b.reshape(x, (rows, columns, n // (rows * columns), h, w, c)), (2, 3, 0, 4, 1, 5))
    x = b.reshape(x, (x.shape[0], h * rows, w * columns, c))
    for axis, before, after in zip((1, 2), edges[::2], edges[1::2], strict=True):
        x = b.take(x, range(before, x.shape[axis] - after), axis)
    return b.reshape(x, (*x.shape[: call[0].rank - 1], c))


OPERATORS: Mapping[str, Translation] = {
    "RESIZE_NEAREST_NEIGHBOR": _nearest,
    "RESIZE_BILINEAR": _bilinear,
    "DEPTH_TO_SPACE": partial(_blocks, "DepthToSpace"),
    "SPACE_TO_DEPTH": partial(_blocks, "SpaceToDepth"),
    "SPACE_TO_BATCH_ND": _space_to_batch,
    "BATCH_TO_SPACE_ND": _batch_to_space,
}
