"""Rewrites that leave the float model's results as they are, and leave fewer tensors to round."""

import numpy as np
from onnx import NodeProto, helper

from systolab.quantization.layers import add_to_bias, channel_axis, channel_vector, is_layer, weight_axis
from systolab.quantization.network import Network, float_attribute, integer_attribute, label, operator, other_operand
from systolab.quantization.session import Floats

_Affine = tuple[Floats, Floats]
"""A factor and an addend for each channel."""
_MOVES = ("Reshape", "Transpose", "Squeeze", "Unsqueeze")


def fold(network: Network) -> None:
    for node in list(network.nodes):
        if is_layer(network, node) and weight_axis(network, node) is not None:
            _fold_into_weights(network, node)
        elif is_layer(network, node) and node.op_type == "MatMul" and node.input[0] != node.input[1]:
            _move_factors_after(network, node)
    for node in list(network.nodes):
        if operator(node) == "BatchNormalization":
            _as_depthwise_layer(network, node)
        elif operator(node) == "Softmax":
            _drop_flattening(network, node)
    network.drop_unused()


def _fold_into_weights(network: Network, layer: NodeProto) -> None:
    """Fold batch norms, and whatever else scales or shifts each channel, into the layer's weights and one bias."""
    channels = network.shapes[layer.output[0]][channel_axis(network, layer)]
    factor, bias = np.full(channels, float_attribute(layer, "alpha", 1)), np.zeros(channels)
    if given := "".join(layer.input[2:]):
        own = channel_vector(network, layer, given) if layer.op_type == "Gemm" else network.constants.get(given)
        if own is None:
            return
        bias = own.astype(np.float64) * float_attribute(layer, "beta", 1)
    while (node := network.only_reader(layer.output[0])) and (affine := _affine(network, layer, node)):
        factor, bias = factor * affine[0], bias * affine[0] + affine[1]
        network.bypass(node, layer.output[0])

    if (factor != 1).any():
        weights = network.constants[layer.input[1]]
        shape = [-1 if axis == weight_axis(network, layer) else 1 for axis in range(weights.ndim)]
        layer.input[1] = network.add_constant(layer.input[1], weights * factor.reshape(shape))
    for attribute in [each for each in layer.attribute if each.name in ("alpha", "beta")]:
        layer.attribute.remove(attribute)
    del layer.input[2:]
    if bias.any():
        add_to_bias(network, layer, bias)


def _affine(network: Network, layer: NodeProto, node: NodeProto) -> _Affine | None:
    """What a node does to each channel of the layer's result, if it only scales and shifts them."""
    kind = operator(node)
    if kind == "BatchNormalization" and channel_axis(network, layer) == 1:
        return _batch_norm(network, node)
    if kind not in ("Add", "Sub", "Mul", "Div"):
        return None
    vector = channel_vector(network, layer, other_operand(node, layer.output[0]))
    is_first = node.input[0] == layer.output[0]
    if vector is None or (kind == "Div" and not (is_first and vector.all())):
        return None
    values = vector.astype(np.float64)
    ones, zeros = np.ones_like(values), np.zeros_like(values)
    if kind == "Sub":
        return (ones, -values) if is_first else (-ones, values)
    return (ones, values) if kind == "Add" else (values if kind == "Mul" else 1 / values, zeros)


def _batch_norm(network: Network, node: NodeProto) -> _Affine | None:
    if len(node.output) > 1 or not all(name in network.constants for name in node.input[1:]):
        return None
    gain, shift, mean, variance = (network.constants[name].astype(np.float64) for name in node.input[1:])
    factor = gain / np.sqrt(variance + float_attribute(node, "epsilon", 1e-5))
    return factor, shift - mean * factor


def _as_depthwise_layer(network: Network, node: NodeProto) -> None:
    """A batch norm that follows no layer, as in a DenseNet, is a convolution with one tap for each channel."""
    rank, affine = len(network.shapes[node.input[0]]), _batch_norm(network, node)
    if affine is None or rank < 3 or node.input[0] not in network.floats:
        return
    weights = network.add_constant(f"{label(node)}.weight", affine[0].reshape(-1, *[1] * (rank - 1)))
    operands = [node.input[0], weights, network.add_constant(f"{label(node)}.bias", affine[1])]
    network.replace(node, [helper.make_node("Conv", operands, node.output, node.name, group=len(affine[0]))])


def _drop_flattening(network: Network, softmax: NodeProto) -> None:
    """ONNX's version converter wraps an older softmax in a `Flatten` and a `Reshape`, even one over the last axis."""
    flatten, reshape = network.made_by(softmax.input[0], "Flatten"), network.only_reader(softmax.output[0])
    if flatten is None or reshape is None or operator(reshape) != "Reshape":
        return
    shape, rank = network.made_by(reshape.input[1], "Shape"), len(network.shapes[flatten.input[0]])
    is_undone = shape is not None and shape.input == flatten.input and not shape.attribute
    is_last = integer_attribute(flatten, "axis", 1) in (-1, rank - 1) and integer_attribute(softmax, "axis", -1) in (
        -1,
        1,
    )
    if is_undone and is_last:
        network.replace(softmax, [])
        network.replace(reshape, [helper.make_node("Softmax", flatten.input, reshape.output, softmax.name)])


def _move_factors_after(network: Network, layer: NodeProto) -> None:
    """Rewrite `(q·c) @ k` as `(q @ k)·c`, where the factor joins the scale of the sums and costs nothing."""
    for side in (0, 1):
        tensor = layer.input[side]
        while network.only_reader(tensor) and (move := network.made_by(tensor, *_MOVES)):
            tensor = move.input[0]
        scaling = network.made_by(tensor, "Mul", "Div")
        if scaling is None or not network.only_reader(tensor):
            continue
        source, factor = scaling.input
        if scaling.op_type == "Mul" and network.is_scalar(source):
            source, factor = factor, source
        rank = min(len(network.shapes[name]) for name in (source, layer.output[0]))
        if not network.is_scalar(factor) or len(network.shapes[factor]) > rank:
            continue
        for node in network.nodes:
            node.input[:] = [source if name == tensor else name for name in node.input]
        network.replace(scaling, [])
        result, layer.output[0] = layer.output[0], network.fresh(f"{label(layer)}.sums", layer.output[0])
        network.replace(
            layer, [layer, helper.make_node(scaling.op_type, [layer.output[0], factor], [result], scaling.name)]
        )
