"""Corrects each layer's bias for the mean error that rounding its weights causes."""

import numpy as np
from onnx import NodeProto

from systolab.quantization.layers import weight_axis
from systolab.quantization.network import Network, integer_attribute
from systolab.quantization.plan import Plan
from systolab.quantization.session import Floats, Runs
from systolab.signature import Array

_LARGEST_WEIGHT = 127


def corrected_biases(network: Network, plan: Plan, runs: Runs) -> dict[str, Array]:
    layers = {bias: layer for bias, layer in plan.biases.items() if _is_correctable(network, layer)}
    means: dict[str, list[Floats]] = {bias: [] for bias in layers}
    for values in runs([layer.input[0] for layer in layers.values()]) if layers else ():
        for bias, layer in layers.items():
            value = values[layer.input[0]].astype(np.float32, copy=False)
            kept = 1 if layer.op_type == "Conv" else value.ndim - 1
            means[bias].append(value.mean(tuple(axis for axis in range(value.ndim) if axis != kept), np.float64))
    return {
        bias: (network.constants[bias].astype(float) - _mean_error(network, layer, np.mean(means[bias], 0))).astype(
            np.float32
        )
        for bias, layer in layers.items()
    }


def _is_correctable(network: Network, layer: NodeProto) -> bool:
    is_matrix = len(network.shapes[layer.input[1]]) == 2 and not integer_attribute(layer, "transA", 0)
    return layer.op_type == "Conv" or (is_matrix and not any(a.name in ("alpha", "beta") for a in layer.attribute))


def _mean_error(network: Network, layer: NodeProto, mean_input: Floats) -> Floats:
    """For each channel of the result. A convolution's padding is neglected."""
    weights = np.moveaxis(network.constants[layer.input[1]].astype(np.float64), weight_axis(network, layer) or 0, 0)
    taps = weights.reshape(*weights.shape[:2], -1)
    step = np.abs(taps).max((1, 2), keepdims=True) / _LARGEST_WEIGHT
    errors = (np.rint(taps / np.where(step, step, 1)) * step - taps).sum(2)
    groups = integer_attribute(layer, "group", 1)
    products: Floats = errors.reshape(groups, -1, errors.shape[1]) @ mean_input.reshape(groups, -1, 1)
    return products.reshape(-1)
