"""Writes the model that docs/convolution.md follows: `python -m examples.networks.convolution FILE`."""

import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def convolution() -> onnx.ModelProto:
    """A 3×3 `QLinearConv` with a bias, from 32 to 32 channels of a 16×16 image."""
    random = np.random.default_rng(0)
    constants = {
        "x_scale": np.array(0.02, np.float32),
        "x_zero": np.array(128, np.uint8),
        "w": random.integers(-127, 128, (32, 32, 3, 3), np.int8),
        "w_scale": np.array(0.001, np.float32),
        "w_zero": np.array(0, np.int8),
        "y_scale": np.array(0.05, np.float32),
        "y_zero": np.array(128, np.uint8),
        "bias": random.integers(-1000, 1000, 32, np.int32),
    }
    graph = helper.make_graph(
        [helper.make_node("QLinearConv", ["x", *constants], ["y"], name="conv", pads=[1, 1, 1, 1])],
        "convolution",
        [helper.make_tensor_value_info("x", TensorProto.UINT8, [1, 32, 16, 16])],
        [helper.make_tensor_value_info("y", TensorProto.UINT8, [1, 32, 16, 16])],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


if __name__ == "__main__":
    onnx.save(convolution(), sys.argv[1])
