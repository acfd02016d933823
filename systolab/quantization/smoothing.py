"""Narrows the range of a norm's result, in which a trained transformer has a few channels far beyond the others.

Each channel is shifted to centre it, and scaled down if it is still wide. The layers that read the result undo both in
their weights and biases, so the float model's outputs stay as they are.
"""

from dataclasses import dataclass

import numpy as np
from onnx import NodeProto

from systolab.quantization.groups import Group, Kind, keeps_rows
from systolab.quantization.layers import add_to_bias, channel_axis, weight_axis
from systolab.quantization.network import Network, integer_attribute, label, operator
from systolab.quantization.session import Floats, Runs


@dataclass(frozen=True)
class _Readers:
    multiplying: list[NodeProto]
    """The layers that multiply the tensor by their weights."""
    adding: list[NodeProto]
    """The layers that add it to their sums, as a residual. They can undo a shift, but no scale for each channel."""


def smooth(network: Network, groups: list[Group], runs: Runs) -> None:
    norms = [(node, readers) for node in network.nodes if (readers := _readers_of_norm(network, node, groups))]
    lows, highs = dict[str, Floats](), dict[str, Floats]()
    for values in runs([norm.output[0] for norm, _ in norms]) if norms else ():
        for name, value in values.items():
            rows = value.astype(np.float64).reshape(-1, value.shape[-1])
            lows[name] = np.minimum(rows.min(0), lows.get(name, np.inf))
            highs[name] = np.maximum(rows.max(0), highs.get(name, -np.inf))
    for norm, readers in norms:
        low, high = lows[norm.output[0]], highs[norm.output[0]]
        _rescale(network, norm, readers, (low + high) / 2, high - low)


def _readers_of_norm(network: Network, norm: NodeProto, groups: list[Group]) -> _Readers | None:
    """None unless the node is a layer norm over the last axis, and each of its readers can undo a shift."""
    tensor = norm.output[0]
    if operator(norm) != "LayerNormalization" or tensor not in network.floats or tensor in network.outputs:
        return None
    if not all(
        name in network.constants and network.shapes[name] == network.shapes[tensor][-1:] for name in norm.input[1:]
    ):
        return None
    owners = {id(node): group for group in groups if group.kind is Kind.LAYER for node in group.nodes}
    readers = _Readers([], [])
    pending = list(network.readers[tensor])
    while pending:
        node = pending.pop()
        if keeps_rows(network, node) and node.output[0] not in network.outputs:
            pending += network.readers[node.output[0]]
            continue
        group = owners.get(id(node))
        layer = group and group.nodes[0]
        if not group or not layer or layer.op_type not in ("MatMul", "Gemm") or not _is_plain(network, layer):
            return None
        if node is not layer and (node.op_type != "Add" or tensor not in group.inputs[2:]):
            return None
        (readers.multiplying if node is layer else readers.adding).append(layer)
    return readers if readers.multiplying else None


def _is_plain(network: Network, layer: NodeProto) -> bool:
    """Whether the layer multiplies rows by a constant matrix, and adds at most a constant vector."""
    channels = network.shapes[layer.output[0]][channel_axis(network, layer)]
    has_plain_bias = all(name in network.constants and network.shapes[name] == (channels,) for name in layer.input[2:])
    is_matrix = layer.input[1] in network.constants and len(network.shapes[layer.input[1]]) == 2
    return is_matrix and has_plain_bias and not integer_attribute(layer, "transA", 0)


def _rescale(network: Network, norm: NodeProto, readers: _Readers, centre: Floats, width: Floats) -> None:
    usual = float(np.median(width))
    # The square root shares a wide channel's burden equally between the activations and the weights.
    factor = np.sqrt(np.maximum(width / usual, 1)) if usual and not readers.adding else np.ones_like(width)
    gain, *bias = (network.constants[name].astype(np.float64) for name in norm.input[1:])
    norm.input[1:] = [
        network.add_constant(f"{label(norm)}.gain", gain / factor),
        network.add_constant(f"{label(norm)}.bias", (sum(bias) - centre) / factor),
    ]
    for layer in readers.multiplying:
        is_transposed = weight_axis(network, layer) == 0
        weights = network.constants[layer.input[1]].astype(np.float64)
        matrix = weights.T if is_transposed else weights
        add_to_bias(network, layer, centre @ matrix)
        if not readers.adding:
            scaled = matrix * factor[:, None]
            layer.input[1] = network.add_constant(layer.input[1], scaled.T if is_transposed else scaled)
    for layer in readers.adding:
        add_to_bias(network, layer, centre)
