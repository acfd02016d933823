"""A layer's sums and a residual that are added without being rounded to bytes, as i32 values of about 17 bits."""

from dataclasses import dataclass

import numpy as np

from systolab.compiler.dialect.row_numbers import WIDE_REACH, Imprecise, residual_numbers
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Source, Value, constant
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.sums import per_channel, terms_summed
from systolab.signature import Array

_DEEPEST = 6
_DEVIATIONS = 8
"""A sum is expected within this many standard deviations of one whose inputs are all extreme, with random signs."""


@dataclass(frozen=True)
class _Terms:
    """`first + residual + Σ constants`, after `moves`. The first is a layer's result or dequantized bytes."""

    first: Value
    residual: Value | None
    constants: tuple[Value, ...]
    moves: tuple[Node, ...]
    shape: tuple[int, ...]
    """That of the addition, before the moves."""
    source: Source


def is_wide(x: Value) -> bool:
    return _terms_of(x) is not None


def wide_sum(b: Builder, x: Value) -> tuple[Value, float]:
    """The integers of a value that `is_wide`, and their unit. Raises `Imprecise`."""
    terms = _terms_of(x)
    assert terms is not None
    b, first = b.at(terms.source), terms.first
    for addend in terms.constants:
        first = b.op("Add", first, b.reshape(addend, [addend.size]))
    if values := Dequantized.of_bytes(first):
        integers, scale, zero_point, reach = values.integers, values.scale, int(values.zero_point), _reach(values)
    elif floats := first.made_by(Own.RESCALE):
        # An offset is what is left of a bias that was rounded to the sums, and is as small as their own rounding.
        integers, zero_point = floats[0], 0
        scale = np.asarray(per_channel(floats.attributes["scale"], integers))
        reach = float((np.abs(scale) * _likely_reach(integers.node)).max())
    else:
        raise Imprecise("the bias before it does not fit its layer's 32-bit sums")

    residual = terms.residual and Dequantized.of_bytes(terms.residual)
    unit = (reach + (_reach(residual) if residual else 0)) / WIDE_REACH
    if not 0 < unit < np.inf:
        raise Imprecise("the scales before it leave its input no usual size")
    if (made := b.memo.get(("wide", x))) is None:
        inputs = [integers, *([b.reshape(residual.integers, integers.shape)] if residual else [])]
        factor, shift = residual_numbers(float(residual.scale) / unit) if residual else (0, 0)
        attributes = {"scale": (scale.astype(np.float64) / unit).astype(np.float32), "factor": factor, "shift": shift}
        zero_points = zero_point, int(residual.zero_point) if residual else 0
        made = b.own(Own.WIDE_SUM, inputs, np.int32, integers.shape, zero_points=zero_points, **attributes)
        made = b.reshape(made, terms.shape)
        for move in terms.moves:
            made = b.again(move, made, dtype=np.int32)
        b.memo["wide", x] = made
    return made, unit


def _terms_of(x: Value) -> _Terms | None:
    moves: list[Node] = []
    while (move := x.made_by(Own.RESHAPE, Own.TRANSPOSE)) and not x.is_known:
        x, moves = move[0], [move, *moves]
    addends = _addends(x, _DEEPEST)
    layers = [value for value in addends if _is_layer(value)]
    dequantized = [value for value in addends if value.size == x.size and Dequantized.of_bytes(value)]
    computed = layers + sorted(dequantized, key=lambda value: value.is_known)
    constants = tuple(value for value in addends if value not in computed)
    if x.node is None or len(layers) > 1 or len(computed) not in ((1, 2) if layers else (2,)) or computed[0].is_known:
        return None
    first = computed[0]
    # Further constants must be biases that fold into a matmul.
    is_matmul = bool(layers and first.node and first.node[0].made_by(Own.MATMUL))
    is_bias = [v.is_known and v.size in (1, *v.shape[-1:]) and v.size in (1, first.shape[-1]) for v in constants]
    if constants and not (is_matmul and all(is_bias) and first.shape[-1:] == x.shape[-1:]):
        return None
    residual = computed[1] if len(computed) == 2 else None
    return _Terms(first, residual, constants, tuple(moves), x.shape, x.node.source)


def _addends(x: Value, depth: int) -> list[Value]:
    """The terms of a sum, looking through reshapes. A term that broadcasts is not taken apart."""
    node = x.made_by("Add", Own.RESHAPE)
    if node is None or x.is_known or not depth:
        return [x]
    found = []
    for operand in node.operands:
        found += _addends(operand, depth - 1) if operand.size == x.size else [operand]
    # A reshape that changes the last axis would carry a bias to other places.
    return [x] if node[0].shape[-1:] != x.shape[-1:] and any(term.size != x.size for term in found) else found


def _is_layer(value: Value) -> bool:
    floats = value.made_by(Own.RESCALE)
    return floats is not None and floats[0].made_by(Own.MATMUL, Own.CONV) is not None


def _reach(x: Dequantized) -> float:
    return _distance(x.integers, constant(x.zero_point)) * float(x.scale)


def _distance(integers: Value, zero_point: Value) -> int:
    """How far bytes can be from their zero point."""
    limits = np.iinfo(integers.dtype)
    zeros = np.array([limits.min, limits.max]) if zero_point.data is None else zero_point.data
    return max(int(zeros.max()) - limits.min, limits.max - int(zeros.min()))


def _likely_reach(layer: Node | None) -> Array:
    """A bound on each channel's sums.

    The strict bound grows with the length of the sum, while real sums grow with its root, so it would leave them only
    a few bits. This one allows for inputs that are all alike, and for outliers unless they follow the weights' signs.
    """
    assert layer is not None
    weights, zero_point, bias = layer[1].data, layer[3].data, layer.attributes["bias"]
    if weights is None or zero_point is None:
        reach = np.array(float(terms_summed(layer) * _distance(layer[1], layer[3])))
    else:
        if layer.op == Own.CONV:
            weights, zero_point = weights.reshape(len(weights), -1).T, zero_point.reshape(-1)
        centered = weights.astype(np.float32) - zero_point
        likely = np.abs(centered.sum(-2)) + _DEVIATIONS * np.linalg.norm(centered, axis=-2)
        reach = np.minimum(likely, np.abs(centered).sum(-2))
    return np.asarray(reach * _distance(layer[0], layer[2]) + (0 if bias is None else np.abs(bias.astype(np.float64))))
