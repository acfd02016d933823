"""Decides which tensors become bytes, and which of them share a scale."""

from collections import Counter
from dataclasses import dataclass

from onnx import NodeProto

from systolab.quantization.groups import Group, Kind, find_groups
from systolab.quantization.layers import bias_of, weight_axis
from systolab.quantization.network import Network


@dataclass(frozen=True)
class Scale:
    """Tensors that have one scale and one zero point, because moves connect them."""

    tensors: list[str]
    sources: list[str]
    """Those that no move makes. They hold every value of the others."""


@dataclass(frozen=True)
class Plan:
    groups: list[Group]
    scales: list[Scale]
    weights: dict[str, int | None]
    """The layers' constant weights, each with the axis along which its scale varies."""
    biases: dict[str, NodeProto]
    """The constants that join a layer's 32-bit sums, each with its layer."""


def make_plan(network: Network) -> Plan:
    groups = _worthwhile(network, find_groups(network))
    weights, biases = {}, {}
    uses = Counter(name for node in network.nodes for name in node.input)

    def own_copy(node: NodeProto, position: int) -> str:
        """Each use of a constant gets its own scale, so it needs its own tensor."""
        name = node.input[position]
        if name in network.constants and (uses[name] > 1 or name in network.outputs):
            node.input[position] = network.add_constant(name, network.constants[name])
        return str(node.input[position])

    for group in groups:
        for operand in group.operands:
            own_copy(*operand)
        layer = group.nodes[0]
        if group.kind is Kind.LAYER and layer.input[1] in network.constants:
            weights[layer.input[1]] = weight_axis(network, layer)
            if bias := bias_of(network, layer):
                biases[own_copy(*bias)] = layer
    network.index()
    return Plan(groups, _scales(groups, set(weights)), weights, biases)


def _worthwhile(network: Network, groups: list[Group]) -> list[Group]:
    """The groups that are computed on bytes: the layers, and the others where their operands are bytes anyway."""
    layers = [group for group in groups if group.kind is Kind.LAYER]
    before_layer = {name for group in layers for name in group.inputs}
    available = {*network.inputs, *before_layer}
    for node in reversed(network.nodes):
        if not before_layer.isdisjoint(node.output):
            before_layer.update(name for name in node.input if name in network.varying)

    kept, after_layer = [], set[str]()
    for group in groups:
        has_bytes = all(name in available or name not in network.varying for name in group.inputs)
        # A detector's last Concat joins pixel coordinates and probabilities, which one scale cannot hold.
        joins_results = group.nodes[0].op_type == "Concat" and before_layer.isdisjoint(group.results)
        if group.kind is Kind.LAYER or (has_bytes and not joins_results):
            kept.append(group)
            available.update(group.results)
            if group.kind is Kind.LAYER or not after_layer.isdisjoint(group.inputs):
                after_layer.update(group.results)

    # Rounding for a reader that wants floats would only lose accuracy. This keeps attention's masks in floats.
    wanted, chosen = after_layer & set(network.outputs), []
    for group in reversed(kept):
        if group.kind is Kind.LAYER or not wanted.isdisjoint(group.results) or _is_heavy(group, after_layer):
            chosen.append(group)
            wanted.update(group.inputs)
    return chosen[::-1]


def _is_heavy(group: Group, after_layer: set[str]) -> bool:
    """Whether a group is better on the accelerator even though its readers take floats."""
    is_reduction = group.kind is Kind.OTHER and group.nodes[0].op_type not in ("Add", "Sub", "Mul")
    return is_reduction and not after_layer.isdisjoint(group.inputs)


def _scales(groups: list[Group], weights: set[str]) -> list[Scale]:
    sharing = {name: [name] for group in groups for name in (*group.inputs, *group.results) if name not in weights}
    moves = [group for group in groups if group.kind is Kind.MOVE]
    for group in moves:
        tensors = (*group.inputs, *group.results)
        merged = list(dict.fromkeys(name for tensor in tensors for name in sharing[tensor]))
        sharing |= dict.fromkeys(merged, merged)
    moved = {name for group in moves for name in group.results}
    distinct = {id(tensors): tensors for tensors in sharing.values()}.values()
    return [Scale(tensors, [name for name in tensors if name not in moved]) for tensors in distinct]
