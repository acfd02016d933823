"""`--byte-io`: finds the conversions at a model's two ends that its caller can do instead of the program.

Those are quantizing an input and dequantizing an output with one scale, and the reshapes and transposes around them.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.frontends.onnx.emit.layout import Layout, buffer_order, inverse
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value
from systolab.signature import Conversion, DType

_VIEWS = (Own.RESHAPE, Own.TRANSPOSE)
_TAKE_IMAGES = (Own.CONV, Own.MAX_POOL, Own.SUM_POOL)

_Users = Mapping[Node | Value, Sequence[Node | None]]
"""By the node that makes a value, or by an input itself. None stands for a use as an output."""


@dataclass(frozen=True)
class InputEnd:
    nodes: Sequence[Node]
    """Those that the caller does, in order. The program's argument is the last one's result, or else the input."""
    channels_last: bool
    """Whether that argument has its channels last, where the graph has them second."""
    conversion: Conversion


@dataclass(frozen=True)
class OutputEnd:
    nodes: Sequence[Node]
    """Those that the caller does, in order. They may be none."""
    source: Value
    """The bytes that the program returns."""

    def conversion(self, layout: Layout, shape: Sequence[int]) -> Conversion | None:
        """For bytes that lie in a buffer of this shape and layout. None if the program must move them first."""
        final = _after(layout, self.nodes)
        return None if final is None else _conversion(self.source.dtype, shape, final, self.nodes)


def users_of(nodes: Sequence[Node], outputs: Sequence[Value]) -> _Users:
    users: dict[Node | Value, list[Node | None]] = defaultdict(list)
    for user, values in (*((node, node.operands) for node in nodes), (None, outputs)):
        for value in values:
            users[value.node or value].append(user)
    return users


def input_end(value: Value, users: _Users) -> InputEnd | None:
    """None if the input does not become bytes before anything else happens to it."""
    nodes: list[Node] = []
    while len(using := users[nodes[-1] if nodes else value]) == 1 and (user := using[0]):
        is_step = user.op in _VIEWS or _converts(user, Own.QUANTIZE)
        if not is_step or _after(Layout.row_major(value.shape), [*nodes, user]) is None:
            break
        nodes.append(user)
    dtype, layout = nodes[-1].results[0].dtype if nodes else value.dtype, _after(Layout.row_major(value.shape), nodes)
    if dtype not in (np.int8, np.uint8) or layout is None or value.is_known:
        return None
    end, rank = nodes[-1] if nodes else value, len(layout.shape)
    is_image = any(user and user.op in _TAKE_IMAGES and (user[0].node or user[0]) is end for user in using)
    moved = layout.transposed((0, *range(2, rank), 1)) if is_image else None
    layout = moved or layout
    return InputEnd(nodes, moved is not None, _conversion(dtype, layout.shape, layout, nodes))


def output_end(value: Value) -> OutputEnd | None:
    """None if the output is not made of bytes in this way."""
    nodes: list[Node] = []
    while not value.is_known and value.node and (value.node.op in _VIEWS or _converts(value.node, Own.DEQUANTIZE)):
        nodes.insert(0, value.node)
        value = value.node[0]
    return OutputEnd(nodes, value) if value.is_bytes and not value.is_known else None


def _converts(node: Node, op: str) -> bool:
    """Whether it converts between bytes and float32, with one constant scale and zero point."""
    if node.op != op or not all(value.is_known and value.size == 1 for value in node.operands[1:]):
        return False
    return {node[0].dtype.name, node.results[0].dtype.name} in ({"float32", "int8"}, {"float32", "uint8"})


def _after(layout: Layout, nodes: Sequence[Node]) -> Layout | None:
    for node in nodes:
        following = (
            layout.transposed(node.attributes["perm"]) if node.op == Own.TRANSPOSE else layout.reshaped(node.shape)
        )
        if following is None:
            return None
        layout = following
    return layout


def _conversion(dtype: DType, shape: Sequence[int], layout: Layout, nodes: Sequence[Node]) -> Conversion:
    order = buffer_order(layout.runs)
    moves = Conversion(dtype.name, tuple(shape), tuple(layout.runs[run][0] for run in order), tuple(inverse(order)))
    for node in nodes:
        if node.op not in _VIEWS:
            scale, zero_point = (np.asarray(value.data).item() for value in node.operands[1:])
            return replace(moves, scale=scale, zero_point=zero_point, halves_away="halves_away" in node.attributes)
    return moves
