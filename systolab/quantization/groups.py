"""Divides a network into groups of nodes that each take bytes and give bytes. Nothing is rounded inside a group."""

from dataclasses import dataclass, field
from enum import Enum, auto

import numpy as np
from onnx import NodeProto

from systolab.quantization.layers import bias_of, is_layer
from systolab.quantization.network import Network, operator, other_operand, text_attribute
from systolab.quantization.norms import Norm, find_norms

_MOVES = {
    *("Reshape", "Transpose", "Flatten", "Squeeze", "Unsqueeze", "Identity", "Expand", "Tile", "Slice", "Split"),
    *("Gather", "Concat", "DepthToSpace", "SpaceToDepth", "MaxPool", "GlobalMaxPool", "ReduceMax", "Pad", "Resize"),
}
_AVERAGES = {"AveragePool", "GlobalAveragePool", "ReduceMean", "Resize"}
_ELEMENTWISE = {
    *("Abs", "Add", "Celu", "Clip", "Div", "Elu", "Erf", "Exp", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Log"),
    *("Max", "Min", "Mish", "Mul", "Neg", "Pow", "PRelu", "Reciprocal", "Relu", "Selu", "Sigmoid", "Softplus"),
    *("Softsign", "Sqrt", "Sub", "Swish", "Tanh", "ThresholdedRelu", "com.microsoft.Gelu", "com.microsoft.QuickGelu"),
}
_LARGEST_OPERAND = 1e3
"""A constant beyond this is taken for a mask, which no scale could hold together with ordinary values."""


class Kind(Enum):
    LAYER = auto()
    """A convolution or a matrix product, with whatever reads its 32-bit sums."""
    MOVE = auto()
    """It selects or rearranges bytes, so its inputs and results share a scale."""
    TABLE = auto()
    """A function of one byte."""
    OTHER = auto()
    """A norm or a softmax of bytes, an average, or a sum or product of two tensors."""


@dataclass
class Group:
    kind: Kind
    nodes: list[NodeProto]
    operands: list[tuple[NodeProto, int]] = field(default_factory=list)
    """The inputs that it takes as bytes, each as a node and a position."""

    @property
    def inputs(self) -> list[str]:
        return [node.input[position] for node, position in self.operands]

    @property
    def results(self) -> list[str]:
        last = self.nodes[-1]
        return list(last.output) if last.op_type == "Split" else [last.output[0]]


def find_groups(network: Network) -> list[Group]:
    """The groups, each after those that it reads. A node that is in none has no form on bytes."""
    return _Finder(network).groups()


class _Finder:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._norms = {id(node): norm for norm in find_norms(network) for node in norm.nodes}
        self._taken: set[int] = set()
        self._positions = {id(node): position for position, node in enumerate(network.nodes)}

    def groups(self) -> list[Group]:
        network, groups = self._network, []
        # Layers come first, from the last one back: of two that meet at a norm, the later one keeps its sums.
        layers = [node for node in reversed(network.nodes) if is_layer(network, node)]
        for node in (*layers, *network.nodes):
            if id(node) not in self._taken and node.output[0] in network.floats and (group := self._group(node)):
                self._taken.update(map(id, group.nodes))
                groups.append(group)
        return sorted(groups, key=lambda group: self._positions[id(group.nodes[-1])])

    def _group(self, node: NodeProto) -> Group | None:
        network, kind = self._network, operator(node)
        if kind == "Gather" and node.input[0] in network.constants:
            return Group(Kind.MOVE, [node], [(node, 0)]) if _is_moderate(network, node.input[0]) else None
        if node.output[0] not in network.varying:
            return None
        if is_layer(network, node):
            return self._layer(node)
        if norm := self._norms.get(id(node)):
            return Group(Kind.OTHER, norm.nodes, _readings(norm.nodes, norm.input))
        if kind in _MOVES and _only_moves(network, node):
            return Group(Kind.MOVE, [node], [(node, i) for i in range(len(node.input) if kind == "Concat" else 1)])
        if kind in _AVERAGES or kind == "Softmax":
            return Group(Kind.OTHER, [node], [(node, 0)])
        operands = {name for name in node.input if name and not network.is_scalar(name)}
        if kind in _ELEMENTWISE and len(operands) == 1:
            return self._table(node, operands.pop())
        if kind in ("Add", "Sub", "Mul") and all(_is_moderate(network, name) for name in operands):
            return self._with_clamp(Group(Kind.OTHER, [node], [(node, 0), (node, 1)]))
        return None

    def _layer(self, layer: NodeProto) -> Group:
        network = self._network
        group = Group(Kind.LAYER, [layer], [(layer, 0), (layer, 1)])
        if (bias := bias_of(network, layer)) and bias[0] is not layer:
            group.nodes.append(bias[0])
        if layer.op_type in ("MatMul", "Gemm") and (self._join_softmax(group) or self._join_norm(group)):
            return group
        while (node := self._next(group.results[0])) and _scales(network, node, group.results[0]):
            group.nodes.append(node)
        return self._with_clamp(group)

    def _join_softmax(self, group: Group) -> bool:
        """Attention's scores reach the softmax unrounded, through their scale and their masks."""
        network, tensor, path = self._network, group.results[0], []
        while (node := self._next(tensor)) and network.shapes.get(node.output[0]):
            path.append(node)
            if operator(node) == "Softmax":
                # A classifier's logits are rounded first, so that its layer does not depend on the softmax's unit.
                if is_attention := group.nodes[0].input[1] not in network.constants:
                    group.nodes += path
                return is_attention
            is_mask = operator(node) in ("Add", "Sub", "Where", "Max")
            if not (is_mask or operator(node) in ("Reshape", "Flatten") or _scales(network, node, tensor)):
                break
            tensor = node.output[0]
        return False

    def _join_norm(self, group: Group) -> bool:
        """A norm reads the layer's sums and the residual unrounded, if nothing else needs their sum."""
        network, tensor, path = self._network, group.results[0], []
        if (reshape := self._next(tensor)) and keeps_rows(network, reshape):
            tensor = reshape.output[0]
            path.append(reshape)
        add = self._next(tensor)
        if add and operator(add) == "Add" and id(add) not in self._norms:
            residual, norm = other_operand(add, tensor), self._only_norm(add.output[0])
            if norm is None or residual == tensor or network.shapes[residual] != network.shapes[tensor]:
                return False
            path.append(add)
            group.operands += _readings([add], residual)
        else:
            norm = self._only_norm(tensor)
        group.nodes += [*path, *norm.nodes] if norm else []
        return norm is not None

    def _only_norm(self, tensor: str) -> Norm | None:
        readers = self._network.readers[tensor]
        norm = self._norms.get(id(readers[0])) if readers and tensor not in self._network.outputs else None
        is_whole = all(self._norms.get(id(reader)) is norm for reader in readers)
        return norm if norm and is_whole and norm.input == tensor else None

    def _table(self, first: NodeProto, source: str) -> Group:
        """The longest run of elementwise nodes on `source`, from `first` on, of which only the last is read outside."""
        network, known, nodes, pending = self._network, {source}, list[NodeProto](), [first]
        pending += [node for node in network.readers[source] if node is not first]
        while pending:
            pending.sort(key=lambda node: self._positions[id(node)])
            node = pending.pop(0)
            is_free = id(node) not in self._taken and id(node) not in self._norms and node.output[0] not in known
            is_function = all(not name or name in known or network.is_scalar(name) for name in node.input)
            if is_free and is_function and operator(node) in _ELEMENTWISE:
                nodes.append(node)
                known.add(node.output[0])
                pending += network.readers[node.output[0]]
        for last in reversed(nodes):
            chain = _ancestors(nodes, last)
            members, inner = set(map(id, chain)), [node.output[0] for node in chain[:-1]]
            is_closed = all(id(reader) in members for name in inner for reader in network.readers[name])
            if id(first) in members and is_closed and set(inner).isdisjoint(network.outputs):
                return Group(Kind.TABLE, chain, _readings(chain, source))
        return Group(Kind.TABLE, [first], _readings([first], source))

    def _with_clamp(self, group: Group) -> Group:
        while (node := self._next(group.results[0])) and operator(node) in ("Relu", "Clip"):
            if not all(self._network.is_scalar(bound) for bound in node.input[1:] if bound):
                break
            group.nodes.append(node)
        return group

    def _next(self, tensor: str) -> NodeProto | None:
        node = self._network.only_reader(tensor)
        return node if node and id(node) not in self._taken else None


def keeps_rows(network: Network, node: NodeProto) -> bool:
    """Whether the node is a `Reshape` that leaves the last axis alone, as exporters put around a `Gemm`."""
    return operator(node) == "Reshape" and network.shapes[node.input[0]][-1:] == network.shapes[node.output[0]][-1:]


def _readings(nodes: list[NodeProto], tensor: str) -> list[tuple[NodeProto, int]]:
    return [(node, position) for node in nodes for position, name in enumerate(node.input) if name == tensor]


def _ancestors(nodes: list[NodeProto], last: NodeProto) -> list[NodeProto]:
    """Those of `nodes` on which `last` depends, and `last` itself, in order."""
    needed, chain = {last.output[0]}, []
    for node in reversed(nodes):
        if node.output[0] in needed:
            needed.update(node.input)
            chain.append(node)
    return chain[::-1]


def _scales(network: Network, node: NodeProto, tensor: str) -> bool:
    is_scaling = operator(node) == "Mul" or (operator(node) == "Div" and node.input[0] == tensor)
    return is_scaling and network.is_scalar(other_operand(node, tensor))


def _only_moves(network: Network, node: NodeProto) -> bool:
    if node.op_type == "Resize":
        return text_attribute(node, "mode", b"nearest") == b"nearest"
    if node.op_type == "Pad" and (filler := "".join(node.input[2:3])):
        return (value := network.fixed(filler)) is not None and not value.any()
    return True


def _is_moderate(network: Network, tensor: str) -> bool:
    value = network.fixed(tensor)
    return value is None or bool(np.abs(value.astype(np.float32, copy=False)).max(initial=0) <= _LARGEST_OPERAND)
