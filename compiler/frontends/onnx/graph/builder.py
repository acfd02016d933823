"""Builds the graph. Each node is checked, offered to its rule, and folded if it can be."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from systolab import limits
from systolab.compiler.frontends.onnx.graph.folding import folded
from systolab.compiler.frontends.onnx.graph.nodes import (
    MAX_ELEMENTS,
    MAX_RANK,
    Invalid,
    Node,
    Own,
    Source,
    TensorType,
    Unsupported,
    Value,
    constant,
)
from systolab.compiler.frontends.onnx.graph.schemas import inferred, schema_of

Rule = Callable[["Builder", Node], Value | Sequence[Value] | None]
"""Gives the values that replace a node's results, or None to keep the node."""


@dataclass(frozen=True)
class Builder:
    """Adds nodes on behalf of `source`. Rules may leave nodes behind that nothing uses, to be dropped at the end."""

    rules: Mapping[str, Rule]
    source: Source = field(default=Source("", ""))
    nodes: list[Node] = field(default_factory=list)
    memo: dict[Hashable, Value | None] = field(default_factory=dict)
    """For rules that would otherwise build the same nodes for each user of a value."""
    lone_softmax_in_floats: bool = False
    """ONNX classifiers have always had a float softmax's bits, which the row unit may miss by a step."""

    def at(self, source: Source) -> "Builder":
        return replace(self, source=source)

    def because(self, reason: str) -> "Builder":
        """A builder whose nodes tell the report why they are on the host."""
        return self.at(replace(self.source, reason=reason))

    def apply(self, node: Node) -> Sequence[Value]:
        if not node.results and (schema := schema_of(node.op, node.opset)):
            node = inferred(node, schema)
        for kind in node.results:
            if min(kind.shape, default=0) < 0:
                raise Invalid(f"its result would have the shape {list(kind.shape)}")
            if math.prod(kind.shape) > MAX_ELEMENTS or len(kind.shape) > MAX_RANK:
                raise Unsupported(f"with a result of more than {MAX_ELEMENTS:,} elements or {MAX_RANK} axes")
            if (size := math.prod(kind.shape) * kind.dtype.itemsize) > limits.memory_bytes():
                raise Unsupported(f"with so large a result ({limits.too_much_memory(size)})")
        rule = self.rules.get(node.op)
        try:
            values = rule(self.at(node.source), node) if rule else None
            values = self.keep(node) if values is None else values
        except MemoryError:
            raise Unsupported("with sizes that the compiler has no memory for") from None
        except (IndexError, TypeError, ValueError, ZeroDivisionError) as error:
            # ONNX's own checks are not complete, and other domains' operators have none.
            raise Invalid(f"its attributes and the shapes of its inputs do not fit together ({error})") from error
        return [values] if isinstance(values, Value) else values

    def keep(self, node: Node) -> list[Value]:
        """Add a node as it is."""
        arrays = folded(node)
        if arrays is None:
            self.nodes.append(node)
        kinds = enumerate(node.results)
        return [Value(kind.dtype, kind.shape, arrays[i] if arrays else None, node, i) for i, kind in kinds]

    def op(self, op: str, *inputs: Value | None, **attributes: Any) -> Value:
        """A standard operator with one result."""
        return self.apply(Node(op, inputs, self.source, attributes))[0]

    def own(self, op: str, inputs: Sequence[Value], dtype: DTypeLike, shape: Sequence[int], **attributes: Any) -> Value:
        """Add one of the importer's own operators (see `Own`), which has one result."""
        results = (TensorType(np.dtype(dtype), tuple(shape)),)
        return self.apply(Node(op, tuple(inputs), self.source, attributes, results=results))[0]

    def again(self, node: Node, *inputs: Value, dtype: DTypeLike | None = None, **attributes: Any) -> Value:
        """Add a copy of an `Own` node with other inputs or attributes. The copy keeps the node's source."""
        dtype = node.results[0].dtype if dtype is None else dtype
        return self.at(node.source).own(node.op, inputs, dtype, node.shape, **{**node.attributes, **attributes})

    def reshape(self, value: Value, shape: Sequence[int]) -> Value:
        if math.prod(shape) != value.size:
            raise Invalid(f"a tensor of shape {list(value.shape)} cannot take the shape {list(shape)}")
        return value if tuple(shape) == value.shape else self.own(Own.RESHAPE, [value], value.dtype, shape)

    def along(self, vector: Value, axis: int, shape: Sequence[int]) -> Value:
        """One number, or one for each position of an axis, shaped to broadcast against `shape`."""
        if vector.size == 1:
            return self.reshape(vector, ())
        if not -len(shape) <= axis < len(shape) or vector.shape != (shape[axis],):
            raise Invalid(f"a parameter of shape {list(vector.shape)} does not fit axis {axis} of {list(shape)}")
        return self.reshape(vector, [size if i == axis % len(shape) else 1 for i, size in enumerate(shape)])

    def transpose(self, value: Value, perm: Sequence[int]) -> Value:
        if sorted(perm) != list(range(value.rank)):
            raise Invalid(f"{list(perm)} is no permutation of {value.rank} axes")
        if list(perm) == sorted(perm):
            return value
        return self.own(Own.TRANSPOSE, [value], value.dtype, [value.shape[axis] for axis in perm], perm=tuple(perm))

    def take(self, value: Value, indices: ArrayLike, axis: int) -> Value:
        """`numpy.take`, with indices that are known."""
        chosen = np.asarray(indices, np.int64)
        if chosen.shape == (value.shape[axis],) and (chosen == np.arange(chosen.size)).all():
            return value
        return self.op("Gather", value, constant(chosen), axis=axis)

    def cast(self, value: Value, dtype: DTypeLike) -> Value:
        return value if value.dtype == dtype else self.own(Own.CAST, [value], dtype, value.shape)
