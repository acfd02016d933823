"""Elementwise operators that depend on one tensor of bytes and on scalars, as a table of their 256 results.

The table is what the operators themselves give when their nodes are folded on every byte, with each rounding in place.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.dialect.lookup import ENTRIES, every_byte
from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.folding import folded
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, TensorType, Value, constant
from systolab.compiler.frontends.onnx.rules.goal import Goal
from systolab.compiler.frontends.onnx.rules.spellings import uniform
from systolab.compiler.frontends.onnx.support import ELEMENTWISE
from systolab.signature import Array

ON_BYTES = ELEMENTWISE | {Own.CAST, Own.MAXIMUM, Own.MINIMUM}
"""The operators that become a table if their result is bytes. A quantization has a rule of its own."""
_FOLLOWED = ON_BYTES | {Own.LOG1P, Own.QUANTIZE, Own.DEQUANTIZE}
_LONGEST_CHAIN = 64


@dataclass(frozen=True)
class _Function:
    """`results[argument]`, with an entry for each bit pattern."""

    argument: Value
    results: Array

    def history(self) -> dict[Value, Array]:
        """The same function of its argument and of each tensor from which tables make that, the nearest first."""
        found, argument, results = {self.argument: self.results}, self.argument, self.results
        while (lookup := argument.made_by(Own.LOOKUP)) and len(found) < _LONGEST_CHAIN:
            argument, results = lookup[0], results[lookup.attributes["table"].view(np.uint8)]
            found[argument] = results
        return found


def quantized(b: Builder, x: Value, goal: Goal) -> Value | None:
    function = _Search().of_value(x, 0)
    if function is None:
        return None
    return b.reshape(lookup(b, function.argument, goal.quantize(function.results)), x.shape)


def lookup(b: Builder, argument: Value, table: Array) -> Value:
    if table.dtype == argument.dtype and np.array_equal(table, every_byte(table.dtype == np.uint8)):
        return argument
    return b.own(Own.LOOKUP, [argument], table.dtype, argument.shape, table=table)


def or_else(rule: Rule | None) -> Rule:
    """A rule that makes a table of a node whose result is bytes, and otherwise leaves the node to `rule`."""

    def first_as_table(b: Builder, node: Node) -> Value | Sequence[Value] | None:
        gives_bytes = node.results[0].dtype in (np.int8, np.uint8)
        if gives_bytes and (function := _Search().of_node(node, 0)):
            return b.reshape(lookup(b, function.argument, function.results), node.shape)
        return rule(b, node) if rule else None

    return first_as_table


class _Search:
    """Follows values back to the nearest tensor of bytes from which all of them are made."""

    def __init__(self) -> None:
        self._found: dict[Value, _Function | None] = {}

    def of_value(self, x: Value, depth: int) -> _Function | None:
        if x.is_bytes:
            return _Function(x, every_byte(x.dtype == np.uint8))
        if x not in self._found:
            self._found[x] = self.of_node(x.node, depth + 1) if x.node and depth < _LONGEST_CHAIN else None
        return self._found[x]

    def of_node(self, node: Node, depth: int) -> _Function | None:
        if node.op not in _FOLLOWED:
            return None
        histories = {}
        for value in node.operands:
            if not value.is_known:
                if (function := self.of_value(value, depth)) is None:
                    return None
                histories[value] = function.history()
        shared = (x for history in histories.values() for x in history if all(x in h for h in histories.values()))
        argument = next(shared, None)
        if argument is None or argument.size != math.prod(node.shape):
            return None
        inputs = [constant(histories[x][argument]) if x in histories else uniform(x) for x in node.operands]
        if any(new.rank and old.is_known for old, new in zip(node.operands, inputs, strict=True)):
            return None
        results = folded(replace(node, inputs=tuple(inputs), results=(TensorType(node.results[0].dtype, (ENTRIES,)),)))
        if results is None:
            return None
        return _Function(argument, results[0]() if callable(results[0]) else results[0])
