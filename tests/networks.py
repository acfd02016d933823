"""A small quantized network."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

from tests.seed import generator


def save_three_layers(path, names=("first", "second", "third"), **options):
    """Three 1×1 convolutions of 16 → 32 → 128 → 8 channels, so the second is the slowest."""
    rng, channels = generator(0), (16, 32, 128, 8)
    constants = {"scale": np.float32(0.02), "zero": np.int8(0)}
    nodes = []
    for i, name in enumerate(names):
        constants[f"w{i}"] = rng.integers(-128, 128, (channels[i + 1], channels[i], 1, 1), np.int8)
        operands = [f"x{i}", "scale", "zero", f"w{i}", "scale", "zero", "scale", "zero"]
        nodes.append(helper.make_node("QLinearConv", operands, [f"x{i + 1}"], name=name))
    ends = ([helper.make_tensor_value_info(f"x{i}", onnx.TensorProto.INT8, (1, channels[i], 12, 12))] for i in (0, 3))
    initializers = [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "net", *ends, initializers)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path, **options)
    return path
