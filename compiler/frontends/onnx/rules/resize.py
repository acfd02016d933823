"""Resize, one axis at a time, as gathers whose indices and weights are worked out at compile time."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import reduce

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Node, Unsupported, Value, constant, is_float
from systolab.compiler.frontends.onnx.graph.precision import is_half, widened
from systolab.signature import Array

_Positions = np.ndarray[tuple[int, ...], np.dtype[np.float64]]

_ROUNDINGS: Mapping[str, Callable[[_Positions], _Positions]] = {
    "round_prefer_floor": lambda x: np.ceil(x - 0.5),
    "round_prefer_ceil": lambda x: np.floor(x + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def _resize(b: Builder, node: Node) -> Value:
    x, mode = node[0], node.attributes.get("mode", "nearest")
    rounding = _ROUNDINGS.get(node.attributes.get("nearest_mode", "round_prefer_floor"))
    if node.opset < 11:
        raise Unsupported(f"in opset {node.opset}")
    if mode not in ("nearest", "linear", "cubic") or rounding is None or (mode == "cubic" and not is_float(x.dtype)):
        raise Unsupported(f"in mode {mode!r} on {x.dtype.name}")
    if mode == "linear" and not is_float(x.dtype):
        # Truncated, as in ONNX Runtime. Rounding to float32 first keeps a flat region from falling a step.
        wide = _resize(b, replace(node, inputs=(b.cast(x, np.float64), *node.inputs[1:])))
        return b.cast(b.cast(wide, np.float32) if x.is_bytes else wide, x.dtype)
    if mode != "nearest" and is_half(x):
        return b.cast(_resize(b, widened(b, node)), x.dtype)
    for axis, scale in sorted(_scales(node).items(), reverse=True):
        length = x.shape[axis]
        if length == node.shape[axis] and scale == 1:
            continue
        positions = _positions(node, length, node.shape[axis], scale)
        if mode == "nearest":
            x = b.take(x, np.clip(rounding(positions), 0, length - 1), axis)
        else:
            x = _interpolate(b, x, axis, *_taps(node, positions, length, scale))
    return x


def _scales(node: Node) -> dict[int, float]:
    shape = node[0].shape
    axes = [axis % len(shape) for axis in node.attributes.get("axes") or range(len(shape))]
    sizes = node.static(3, "sizes")
    if sizes is None:
        return dict(zip(axes, node.static(2, "scales"), strict=True))
    scales = [size / shape[axis] for axis, size in zip(axes, sizes, strict=True)]
    choose = {"not_larger": min, "not_smaller": max}.get(node.attributes.get("keep_aspect_ratio_policy", "stretch"))
    return dict.fromkeys(axes, choose(scales)) if choose else dict(zip(axes, scales, strict=True))


def _positions(node: Node, length: int, resized: int, scale: float) -> _Positions:
    """Where on the input's axis each output lies. In float32, so that ties fall as they do in ONNX Runtime."""
    at, factor = np.arange(resized, dtype=np.float32), np.float32(scale)
    centred = (at + 0.5) / factor - 0.5
    transformation = node.attributes.get("coordinate_transformation_mode", "half_pixel")
    choices = {
        "half_pixel": centred,
        "half_pixel_symmetric": centred + length / 2 * (1 - resized / (scale * length)),
        "pytorch_half_pixel": centred if resized > 1 else at,
        "align_corners": at * (length - 1) / max(resized - 1, 1),
        "asymmetric": at / factor,
        "tf_half_pixel_for_nn": (at + 0.5) / factor,
    }
    if transformation not in choices:
        raise Unsupported(f"with the coordinate transformation {transformation!r}")
    # The standard's text divides by the whole size here, and its tests by the fractional one.
    if transformation == "align_corners" and node.static(3, "sizes") is None and abs(scale * length - resized) > 1e-3:
        raise Unsupported("with aligned corners and a scale that gives no whole size")
    return choices[transformation].astype(np.float64)


def _taps(node: Node, positions: _Positions, length: int, scale: float) -> tuple[Array, Array]:
    """The indices and the weights, with a row for each tap."""
    is_cubic = node.attributes["mode"] == "cubic"
    squeeze = min(scale, 1) if node.attributes.get("antialias") else 1
    reach = math.ceil((2 if is_cubic else 1) / squeeze)
    indices = np.floor(positions) + np.arange(1 - reach, reach + 1)[:, None]
    distance = np.abs(indices - positions) * squeeze
    if is_cubic:
        a = node.attributes.get("cubic_coeff_a", -0.75)
        near, far = np.polyval([a + 2, -a - 3, 0, 1], distance), a * np.polyval([1, -5, 8, -4], distance)
        weights = np.select([distance <= 1, distance < 2], [near, far])
    else:
        weights = np.maximum(1 - distance, 0)
    if node.attributes.get("exclude_outside"):
        weights = weights * ((indices >= 0) & (indices < length))
    return np.clip(indices, 0, length - 1), weights / weights.sum(axis=0)


def _interpolate(b: Builder, x: Value, axis: int, indices: Array, weights: Array) -> Value:
    terms = []
    for chosen, factors in zip(indices, weights, strict=True):
        tap = b.take(x, chosen, axis)
        terms.append(b.op("Mul", tap, b.along(constant(factors, x.dtype), axis, tap.shape)))
    return reduce(lambda total, term: b.op("Add", total, term), terms)


RULES: Mapping[str, Rule] = {"Resize": _resize}
