"""Walks a model's nodes into a `Builder`, through its functions and the branches that constants choose."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Source, Unsupported, Value, constant, printable
from systolab.compiler.frontends.onnx.graph.precision import narrowed, widened
from systolab.compiler.frontends.onnx.graph.protos import (
    attribute_value,
    function_key,
    in_order,
    opsets_of,
    qualified,
    source_of,
)
from systolab.compiler.frontends.onnx.graph.reading import read_sparse_tensor, read_tensor
from systolab.compiler.frontends.onnx.graph.refusals import Refusals
from systolab.compiler.frontends.onnx.graph.schemas import Schema, definition, has_definition, schema_of
from systolab.compiler.frontends.onnx.graph.size import MAX_DEPTH, MAX_NODES, node_count
from systolab.errors import InputError

_ADOPTED = {"LayerNormalization": 17}
"""Operators that ONNX Runtime writes into older opsets than the one in which the standard adopted them."""

Names = MutableMapping[str, Value | None]
"""What each name holds. None is the result of a node that was refused."""


@dataclass(frozen=True)
class Scope:
    names: Names
    opsets: Mapping[str, int]
    attributes: Mapping[str, Any] = field(default_factory=dict)
    """The attributes of the function that is being expanded."""
    absent: frozenset[str] = frozenset()
    """The function's optional inputs that the caller left out."""
    source: Source | None = None
    """The standard operator that it defines."""
    prefix: str = ""
    depth: int = 0


@dataclass(frozen=True)
class Walk:
    path: Path
    functions: Mapping[str, onnx.FunctionProto]
    builder: Builder
    is_lowered: Callable[[str], bool]
    """Whether an operator can be compiled as it is."""
    refusals: Refusals
    counter: Iterator[int] = field(default_factory=count)

    def model(self, graph: onnx.GraphProto, scope: Scope) -> list[Value | None]:
        """The main graph's outputs."""
        if node_count(graph, self.functions) > MAX_NODES:
            raise Invalid(
                f"the model has more than {MAX_NODES:,} nodes, which is the limit. "
                "Those of subgraphs count, and those of a function count once for each call"
            )
        return self._graph(graph, scope)

    def _graph(self, graph: onnx.GraphProto, scope: Scope) -> list[Value | None]:
        for tensor in graph.initializer:
            scope.names[tensor.name] = constant(read_tensor(tensor, self.path))
        for sparse in graph.sparse_initializer:
            scope.names[sparse.values.name] = constant(read_sparse_tensor(sparse, self.path))
        return self._block(graph.node, [info.name for info in graph.output], scope)

    def _block(self, nodes: Sequence[onnx.NodeProto], outputs: Sequence[str], scope: Scope) -> list[Value | None]:
        if scope.depth > MAX_DEPTH:
            raise Invalid(f"its functions and branches nest more than {MAX_DEPTH} deep")
        for proto in in_order(nodes, lambda name: name in scope.names or name in scope.absent):
            if next(self.counter) >= MAX_NODES:
                raise Invalid(f"the model has more than {MAX_NODES:,} nodes once its operators are expanded")
            source = scope.source or source_of(proto, scope.prefix)
            try:
                self._bind(proto, source, scope)
            except Invalid as error:
                fault = f"{source.op_type} node '{source.name}' is invalid: {printable(str(error))}"
                raise InputError(f"{self.path}: {fault}") from None
        for name in outputs:
            if name not in scope.names:
                raise Invalid(f"no node computes the output '{printable(name)}'")
        return [scope.names[name] for name in outputs]

    def _bind(self, proto: onnx.NodeProto, source: Source, scope: Scope) -> None:
        names = [name for name in proto.output if name]
        try:
            values = self._node(proto, source, scope) if names else []
        except Unsupported as error:
            self.refusals.add(source, qualified(proto.domain, proto.op_type), str(error))
            values = None
        if values is not None and len(values) < len(names):
            raise Invalid(f"it names {len(names)} outputs, but has {len(values)}")
        for position, name in enumerate(names):
            scope.names[name] = None if values is None else values[position]

    def _node(self, proto: onnx.NodeProto, source: Source, scope: Scope) -> Sequence[Value | None] | None:
        op = qualified(proto.domain, proto.op_type)
        given = ["" if name in scope.absent else name for name in proto.input]
        if missing := [name for name in given if name and name not in scope.names]:
            raise Invalid(f"no node computes its input '{printable(missing[0])}'")
        while given and not given[-1]:
            given.pop()
        opset = max(scope.opsets.get("", 0), _ADOPTED.get(op, 0))
        schema = schema_of(op, opset)
        function = self.functions.get(function_key(proto.domain, proto.op_type, proto.overload))
        is_known = op in self.builder.rules or self.is_lowered(op) or op == "If"
        if function is None and schema is None and (not is_known or onnx.defs.has(op)):
            raise Unsupported(f"in opset {opset}" if is_known else "")
        if any(name and scope.names[name] is None for name in given):
            if not (is_known or function or (schema and has_definition(schema))):
                raise Unsupported("")
            return None

        inputs = tuple(scope.names[name] if name else None for name in given)
        node = Node(op, inputs, source, self._attributes(proto, scope), opset, tuple(map(bool, proto.output)))
        if function is not None:
            return self._call(function, node, replace(scope, prefix=f"{source.name}/"))
        if op == "If":
            return self._branch(node, scope)
        if schema is not None and not is_known and has_definition(schema):
            return self._defined(node, schema, replace(scope, source=source))
        try:
            return self.builder.apply(node)
        except (Invalid, Unsupported):
            if is_known:
                raise
            raise Unsupported("") from None

    def _defined(self, node: Node, schema: Schema, scope: Scope) -> list[Value | None]:
        """Expand a standard operator by ONNX's definition of it."""
        b = self.builder.at(node.source)
        wide = widened(b, node)
        return narrowed(b, self._call(definition(wide, schema), wide, scope), node, schema)

    def _call(self, function: onnx.FunctionProto, node: Node, outer: Scope) -> list[Value | None]:
        arguments = {name: value for name, value in zip(function.input, node.inputs, strict=False) if value is not None}
        defaults = {attribute.name: attribute_value(attribute, self.path) for attribute in function.attribute_proto}
        scope = replace(
            outer,
            names=dict(arguments),
            opsets={**outer.opsets, **opsets_of(function.opset_import)},
            attributes={**defaults, **node.attributes},
            absent=frozenset(function.input) - set(arguments),
            depth=outer.depth + 1,
        )
        outputs = [name for name, wanted in zip(function.output, node.wanted, strict=False) if wanted]
        return self._block(function.node, outputs, scope)

    def _branch(self, node: Node, outer: Scope) -> list[Value | None]:
        branch = node.attributes.get("then_branch" if np.all(node.static(0, "cond")) else "else_branch")
        if not isinstance(branch, onnx.GraphProto):
            raise Invalid("it lacks a branch")
        values = self._graph(branch, replace(outer, names=ChainMap({}, outer.names), depth=outer.depth + 1))
        return [value for value, wanted in zip(values, node.wanted, strict=False) if wanted]

    def _attributes(self, proto: onnx.NodeProto, scope: Scope) -> dict[str, Any]:
        found = {}
        for attribute in proto.attribute:
            if not attribute.ref_attr_name:
                found[printable(attribute.name)] = attribute_value(attribute, self.path)
            elif attribute.ref_attr_name in scope.attributes:
                found[printable(attribute.name)] = scope.attributes[attribute.ref_attr_name]
        return found
