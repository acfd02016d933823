"""What the other steps need to know about convolutions and matrix products."""

import math

import numpy as np
from onnx import NodeProto, helper

from systolab.quantization.network import Network, integer_attribute, label, operator, other_operand
from systolab.quantization.session import Floats
from systolab.signature import Array

LAYERS = ("Conv", "ConvTranspose", "Gemm", "MatMul")


def is_layer(network: Network, node: NodeProto) -> bool:
    return operator(node) in LAYERS and node.output[0] in network.floats and node.output[0] in network.varying


def weight_axis(network: Network, layer: NodeProto) -> int | None:
    """The axis of a layer's constant weights that runs along the result's channels, if there is one."""
    weights = network.constants.get(layer.input[1])
    if weights is None or weights.ndim < 2:
        return None
    if layer.op_type == "ConvTranspose":
        return 1 if integer_attribute(layer, "group", 1) == 1 else None
    if layer.op_type == "Gemm":
        return 1 - integer_attribute(layer, "transB", 0)
    return 0 if layer.op_type == "Conv" else weights.ndim - 1


def channel_axis(network: Network, layer: NodeProto) -> int:
    return len(network.shapes[layer.output[0]]) - 1 if layer.op_type == "MatMul" else 1


def channel_vector(network: Network, layer: NodeProto, tensor: str) -> Array | None:
    """A constant that broadcasts to the layer's result, as one value for each channel. None if it is anything else."""
    value, result, axis = network.constants.get(tensor), network.shapes[layer.output[0]], channel_axis(network, layer)
    if value is None or not result or value.ndim > len(result):
        return None
    shape = (1,) * (len(result) - value.ndim) + value.shape
    if math.prod(shape) != shape[axis] or shape[axis] not in (1, result[axis]) or not np.isfinite(value).all():
        return None
    return np.broadcast_to(value.reshape(-1), result[axis])


def bias_of(network: Network, layer: NodeProto) -> tuple[NodeProto, int] | None:
    """The node that takes the layer's bias, and the position of that input. A `MatMul` has it in the next `Add`."""
    channels = (network.shapes[layer.output[0]] or (1,))[channel_axis(network, layer)]
    node, position = layer, 2
    if layer.op_type == "MatMul":
        add = network.only_reader(layer.output[0])
        if add is None or operator(add) != "Add":
            return None
        node, position = add, list(add.input).index(other_operand(add, layer.output[0]))
    name = node.input[position] if position < len(node.input) else ""
    return (node, position) if name in network.constants and network.shapes[name] == (channels,) else None


def add_to_bias(network: Network, layer: NodeProto, addend: Floats) -> None:
    """Add a value for each channel to the layer's bias, which is made if there is none."""
    name = f"{label(layer)}.bias"
    if found := bias_of(network, layer):
        node, position = found
        node.input[position] = network.add_constant(
            name, network.constants[node.input[position]].astype(float) + addend
        )
    elif layer.op_type == "MatMul":
        result, layer.output[0] = layer.output[0], network.fresh(f"{label(layer)}.sums", layer.output[0])
        add = helper.make_node("Add", [layer.output[0], network.add_constant(name, addend)], [result], f"{name}.add")
        network.replace(layer, [layer, add])
    else:
        layer.input[2:] = [network.add_constant(name, addend)]
