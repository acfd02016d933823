"""The programs and the data that the course's notebooks use."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

IMAGE = (1, 16, 16, 16)


def matmul(m: int, k: int, n: int) -> str:
    """MLIR for `c + a·b`."""
    a, b, c = f"tensor<{m}x{k}xi8>", f"tensor<{k}x{n}xi8>", f"tensor<{m}x{n}xi32>"
    return f"""func.func @main(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
  %d = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
  return %d : {c}
}}"""


def operands(m: int, k: int, n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`a`, `b` and `c`, small enough to check in one's head."""
    integers = np.random.default_rng(0).integers
    return integers(1, 10, (m, k), np.int8), integers(-2, 10, (k, n), np.int8), 100 * integers(0, 10, (m, n), np.int32)


def images(count: int, seed: int = 0) -> list[np.ndarray]:
    """Inputs for `small_network`."""
    return list(np.random.default_rng(seed).standard_normal((count, *IMAGE), np.float32))


def small_network(path: Path) -> None:
    """Write a float model of three convolutions, each with a ReLU."""
    random, nodes, weights, last = np.random.default_rng(0), [], {}, "x"
    for name, shape, groups in (
        ("full", (32, 16, 3, 3), 1),
        ("depthwise", (32, 1, 3, 3), 32),
        ("pointwise", (64, 32, 1, 1), 1),
    ):
        weights[f"{name}_w"] = random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape).astype(np.float32)
        pads = [shape[-1] // 2] * 4
        nodes.append(helper.make_node("Conv", [last, f"{name}_w"], [f"{name}_sum"], name, group=groups, pads=pads))
        nodes.append(helper.make_node("Relu", [f"{name}_sum"], [last := f"{name}_out"], f"{name}_relu"))
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, IMAGE)
    y = helper.make_tensor_value_info(last, TensorProto.FLOAT, (1, 64, *IMAGE[2:]))
    _save(path, nodes, x, y, weights)


def dense_layer(path: Path) -> None:
    """Write an int8 model of one 256×256 layer. Its number of rows is the symbolic size `tokens`."""
    constants = {
        "w": np.random.default_rng(0).integers(-127, 128, (256, 256), np.int8),
        "scale": np.array(0.001, np.float32),
        "zero": np.array(0, np.int8),
    }
    inputs = ["x", "scale", "zero", "w", "scale", "zero", "scale", "zero"]
    x, y = (helper.make_tensor_value_info(name, TensorProto.INT8, ["tokens", 256]) for name in "xy")
    _save(path, [helper.make_node("QLinearMatMul", inputs, ["y"], "dense")], x, y, constants)


def _save(
    path: Path,
    nodes: list[onnx.NodeProto],
    x: onnx.ValueInfoProto,
    y: onnx.ValueInfoProto,
    constants: dict[str, np.ndarray],
) -> None:
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, path.stem, [x], [y], initializers)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
