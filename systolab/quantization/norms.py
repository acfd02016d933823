"""Finds layer norms and RMS norms, whether they are one node or spelt out."""

from collections.abc import Iterator
from dataclasses import dataclass

from onnx import NodeProto

from systolab.quantization.network import Network, operator, other_operand

_FUSED = ("LayerNormalization", "RMSNormalization", "SimplifiedLayerNormalization")


@dataclass(frozen=True)
class Norm:
    input: str
    nodes: list[NodeProto]
    """The last one gives the result."""


def find_norms(network: Network) -> Iterator[Norm]:
    for node in network.nodes:
        if operator(node) in _FUSED:
            yield Norm(node.input[0], [node])
        elif operator(node) == "ReduceMean" and (norm := _around_mean_square(network, node)):
            yield norm


def _around_mean_square(network: Network, mean: NodeProto) -> Norm | None:
    square = network.made_by(mean.input[0], "Pow", "Mul")
    if square is None or not (network.is_scalar(square.input[1]) or square.input[0] == square.input[1]):
        return None
    centered, nodes = square.input[0], [square, mean]
    # Exporters differ in how they get from the mean square to the factor: an epsilon, a root, and maybe a reciprocal.
    while (node := network.only_reader(nodes[-1].output[0])) and centered not in node.input:
        if operator(node) not in ("Add", "Sqrt", "Reciprocal", "Div", "Pow") or not _has_one_operand(network, node):
            return None
        nodes.append(node)
    if node is None or operator(node) not in ("Div", "Mul"):
        return None
    nodes.append(node)
    for kind in ("Mul", "Add"):
        node = network.only_reader(nodes[-1].output[0])
        if node and operator(node) == kind and other_operand(node, nodes[-1].output[0]) in network.constants:
            nodes.append(node)
    centering = network.made_by(centered, "Sub")
    average = centering and network.made_by(centering.input[1], "ReduceMean")
    if centering and average and average.input[0] == centering.input[0]:
        return Norm(centering.input[0], [average, centering, *nodes])
    return Norm(centered, nodes)


def _has_one_operand(network: Network, node: NodeProto) -> bool:
    return sum(not network.is_scalar(name) for name in node.input) == 1
