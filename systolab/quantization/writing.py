"""Has ONNX Runtime's quantizer round the constants, and insert `QuantizeLinear` and `DequantizeLinear` as planned."""

from collections.abc import Mapping

import numpy as np
import onnx
from onnxruntime.quantization import CalibrationMethod, QDQQuantizer, QuantType
from onnxruntime.quantization.calibrate import TensorsData
from onnxruntime.quantization.quant_utils import add_infer_metadata

from systolab.quantization.calibration import Range
from systolab.quantization.network import Network, reads
from systolab.quantization.plan import Plan
from systolab.signature import Array


def write_qdq(
    network: Network, plan: Plan, ranges: Mapping[str, Range], biases: Mapping[str, Array]
) -> onnx.ModelProto:
    """`biases` take the place of the network's constants of the same names."""
    model = network.model(biases)
    add_infer_metadata(model)  # The quantizer needs each tensor's type, and the model has those.
    # The quantizer cannot round an output that no node makes, so an input that is also an output is hidden from it.
    outputs = list(model.graph.output)
    del model.graph.output[:]
    model.graph.output.extend(info for info in outputs if info.name not in network.inputs)
    ends = {name: (np.array(each.low, np.float32), np.array(each.high, np.float32)) for name, each in ranges.items()}
    constants = {name: [{"rmin": low, "rmax": high}] for name, (low, high) in ends.items() if name in network.constants}
    quantizer = QDQQuantizer(
        model,
        per_channel=True,
        reduce_range=False,
        weight_qType=QuantType.QInt8,
        activation_qType=QuantType.QInt8,
        tensors_range=TensorsData(CalibrationMethod.MinMax, ends),
        nodes_to_quantize=[],
        nodes_to_exclude=[],
        op_types_to_quantize=[],  # This turns off its own choice of tensors.
        extra_options={"TensorQuantOverrides": constants},
    )
    for name in ranges:
        quantizer.quantize_activation_tensor(name)
    for name, axis in plan.weights.items():
        if axis is None:
            quantizer.quantize_weight_tensor(name)
        else:
            quantizer.quantize_weight_tensor_per_channel(name, axis)
    for name, layer in plan.biases.items():
        quantizer.quantize_bias_tensor(layer.name, name, layer.input[0], layer.input[1])
    quantizer.quantize_model()
    nodes = _in_order(list(model.graph.node))
    del model.graph.node[:], model.graph.output[:], model.graph.value_info[:]
    model.graph.node.extend(nodes)
    model.graph.output.extend(outputs)
    return model


def _in_order(nodes: list[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """The quantizer appends its nodes to the others, which are in order. Each moves to just before its first reader."""
    producers = {name: node for node in nodes for name in node.output}
    placed: dict[int, onnx.NodeProto] = {}

    def place(node: onnx.NodeProto) -> None:
        if id(node) not in placed:
            for name in reads(node):
                if name in producers:
                    place(producers[name])
            placed[id(node)] = node

    for node in nodes:
        place(node)
    return list(placed.values())
