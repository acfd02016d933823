"""What a softmax reads: bytes or a layer's sums, a scale, and the masks that are added to them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.dialect.row_numbers import BYTE_REACH, MASK_RANGE
from systolab.compiler.frontends.onnx import support
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Shape, Source, Value, constant
from systolab.compiler.frontends.onnx.rules.dequantized import Dequantized
from systolab.compiler.frontends.onnx.rules.sums import reach

_HIDING = 1000.0
"""A mask that is this far below 0 hides its value. How much further it is makes no difference."""
_DEEPEST = 12
"""How many nodes back the analyses look."""
_MOVES = Own.RESHAPE, Own.TRANSPOSE


@dataclass(frozen=True)
class Mask:
    """`factor * value`, or with `hides_where` a mask that hides the places at which the booleans `value` equal it."""

    value: Value
    source: Source
    factor: float = 1.0
    hides_where: bool | None = None
    shapes: tuple[tuple[Shape, Shape], ...] = ()
    """The reshapes, each from a shape to another, that the values go through after the mask is added."""

    @property
    def only_hides(self) -> bool:
        """Whether it is 0 wherever it does not hide a value."""
        return self.hides_where is not None or _gap(self.value, _DEEPEST) * self.factor >= _HIDING


@dataclass(frozen=True)
class Logits:
    """`(values - zero_point) * unit + Σ masks`, where the values are `origin` after `moves`."""

    origin: Value
    unit: float
    reach: float
    """No value is further from the zero point."""
    zero_point: int = 0
    moves: tuple[Node, ...] = ()
    masks: tuple[Mask, ...] = ()

    def scaled(self, factor: float) -> "Logits":
        masks = tuple(replace(mask, factor=mask.factor * factor) for mask in self.masks)
        return replace(self, unit=self.unit * factor, masks=masks)

    def integers(self, b: Builder) -> Value:
        value = self.origin
        if (layer := value.made_by(Own.MATMUL, Own.CONV)) and layer.attributes["bias"] is not None:
            value = b.again(layer, *layer.operands, bias=None)  # It is among the masks.
        for move in self.moves:
            value = b.again(move, value, dtype=value.dtype)
        return value


def logits_of(x: Value, depth: int = _DEEPEST) -> Logits | None:
    node = x.node
    if node is None or x.is_known or not depth:
        return None
    if found := Dequantized.of_bytes(x):
        return Logits(found.integers, float(found.scale), BYTE_REACH, int(found.zero_point))
    if node.op == Own.RESCALE:
        return _of_sums(node)
    if node.op in _MOVES:
        inner = logits_of(node[0], depth - 1)
        if inner is None or (inner.masks and node.op == Own.TRANSPOSE):
            return None
        masks = tuple(replace(mask, shapes=(*mask.shapes, (node[0].shape, x.shape))) for mask in inner.masks)
        return replace(inner, moves=(*inner.moves, node), masks=masks)
    sides = {"Add": (0, 1), "Mul": (0, 1), "Sub": (0,), "Div": (0,), "Where": (1, 2)}.get(node.op, ())
    for side in sides:
        inner = logits_of(node[side], depth - 1) if node[side].shape == x.shape else None
        if inner and (result := _continued(inner, node, side)):
            return result
    return None


def _of_sums(floats: Node) -> Logits | None:
    layer, scale = floats[0].made_by(Own.MATMUL, Own.CONV), floats.attributes["scale"]
    if layer is None or not 0 < scale.min() == scale.max():
        return None
    unit, bias, offset = float(scale.flat[0]), layer.attributes["bias"], floats.attributes["offset"]
    addends = [] if offset is None else [offset]
    if bias is not None:
        addends.append(bias.reshape(-1, *[1] * (floats[0].rank - 2 if layer.op == Own.CONV else 0)) * unit)
    masks = (Mask(constant(sum(addends), np.float32), floats.source),) if addends else ()
    return Logits(floats[0], unit, float(reach(layer).max()), masks=masks)


def _continued(inner: Logits, node: Node, side: int) -> Logits | None:
    """The logits after a node that takes `inner` as its operand `side`."""
    other = node[(3 if node.op == "Where" else 1) - side]
    if node.op in ("Add", "Sub"):
        # A value less its row's maximum is part of the softmax's own spelling.
        if node.op == "Sub" and not other.is_known and _depends_on(other, inner.origin, _DEEPEST):
            return None
        return replace(inner, masks=(*inner.masks, Mask(other, node.source, 1 if node.op == "Add" else -1)))
    if not other.is_known or other.data is None or other.data.min() != other.data.max():
        return None
    number = float(other.data.flat[0])
    if node.op == "Where":
        mask = Mask(node[0], node.source, hides_where=side == 2)
        return replace(inner, masks=(*inner.masks, mask)) if number <= -_HIDING else None
    return inner.scaled(number if node.op == "Mul" else 1 / number) if 0 < number < math.inf else None


def integer_mask(b: Builder, masks: Sequence[Mask], unit: float, shape: Shape, axes: Sequence[int]) -> Value:
    """The sum of the masks as i32, with the rank of `shape`, whole along `axes`, and as short as can be elsewhere."""
    if all(mask.only_hides for mask in masks):
        # The unit makes no difference then, so all the layers that have this mask share its integers.
        masks, unit = (
            [replace(m, factor=1.0) if m.hides_where is not None else m for m in masks],
            _HIDING / -MASK_RANGE[0],
        )
    key = "mask", *((mask.value, mask.factor, mask.hides_where, mask.shapes) for mask in masks), unit, shape, *axes
    if (made := b.memo.get(key)) is None:
        b = b.at(masks[0].source).because("turns a mask into the i32 biases that the npu adds before a softmax")
        total, *others = (_floats(b, mask, len(shape)) for mask in masks)
        for other in others:
            total = b.op("Add", total, other)
        total = b.op("Clip", total, *(constant(bound * unit, np.float32) for bound in MASK_RANGE))
        made = b.own(Own.QUANTIZE, [total, constant(unit, np.float32), constant(0, np.int32)], np.int32, total.shape)
        whole = [length if axis in axes else 1 for axis, length in enumerate(shape)]
        b.memo[key] = made = b.op("Expand", made, constant(whole, np.int64))
    return made


def _floats(b: Builder, mask: Mask, rank: int) -> Value:
    value = mask.value
    for axis in range(value.rank):
        if value.shape[axis] > 1 and _is_same_along(mask.value, axis - value.rank, _DEEPEST):
            value = b.take(value, [0], axis)
    if mask.hides_where is not None:
        hidden, shown = constant(-math.inf, np.float32), constant(0, np.float32)
        value = b.op("Where", value, *((hidden, shown) if mask.hides_where else (shown, hidden)))
    elif mask.factor != 1:
        value = b.op("Mul", value, constant(mask.factor, np.float32))
    for old, new in mask.shapes:
        # Only the last axes, from the first along which the mask varies, have to survive the reshape.
        varying = next((value.shape[axis:] for axis, length in enumerate(value.shape) if length > 1), ())
        if old[len(old) - len(varying) :] == new[len(new) - len(varying) :]:
            value = b.reshape(value, varying)
        else:
            value = b.reshape(b.op("Expand", value, constant(old, np.int64)), new)
    return b.reshape(value, (1,) * (rank - value.rank) + value.shape)


def _is_same_along(value: Value, axis: int, depth: int) -> bool:
    """Whether a tensor is known to repeat itself along an axis, which counts from the last."""
    if -axis > value.rank or value.shape[axis] == 1:
        return True
    if value.data is not None:
        return bool((value.data == value.data.take([0], axis)).all())
    node = value.node
    if node is None or not depth:
        return False
    if node.op == Own.GATHER and node[1].rank == 1:
        return _is_same_along(node[0], axis, depth - 1)
    is_elementwise = node.op in support.ELEMENTWISE or node.op in (Own.CAST, Own.MAXIMUM, Own.MINIMUM)
    return is_elementwise and all(_is_same_along(operand, axis, depth - 1) for operand in node.operands)


def _gap(value: Value, depth: int) -> float:
    """A distance from 0 that all elements but the zeros are known to keep."""
    if value.data is not None:
        return float(np.abs(value.data[value.data != 0].astype(np.float64)).min(initial=math.inf))
    node = value.node
    if value.dtype.kind in "iub":
        return 1
    if node is None or not depth:
        return 0
    if node.op in (*_MOVES, Own.GATHER, Own.CAST):
        return _gap(node[0], depth - 1)
    if node.op == "Where":
        # `Where(x != 0, fill, x)` leaves none of x but its zeros.
        test = node[0].made_by(Own.CAST)
        return min(_gap(side, depth - 1) for side in node.operands[1 : 2 if test and test[0] is node[2] else 3])
    if node.op == "Mul":
        gaps = [_gap(side, depth - 1) for side in node.operands]
        return math.prod(gaps) if all(gaps) else 0
    return 1 if _is_whole(value, depth) else 0


def _is_whole(value: Value, depth: int) -> bool:
    if value.data is not None or value.dtype.kind in "iub":
        return value.data is None or bool((np.rint(value.data) == value.data).all())
    node = value.made_by(*_MOVES, Own.GATHER, Own.CAST, "Add", "Sub")
    return node is not None and depth > 0 and all(_is_whole(operand, depth - 1) for operand in node.operands)


def _depends_on(value: Value, origin: Value, depth: int) -> bool:
    operands = value.node.operands if value.node and depth else ()
    return value is origin or any(
        _depends_on(operand, origin, depth - 1) for operand in operands if not operand.is_known
    )
