"""Quantized ONNX models with random weights, for measuring the compiler."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper


@dataclass
class _Graph:
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def node(self, op: str, *inputs: str | NDArray[Any] | np.generic, **attributes: Any) -> str:
        name = f"{op}{len(self.nodes)}"
        names = [each if isinstance(each, str) else f"{name}.{i}" for i, each in enumerate(inputs)]
        for key, data in zip(names, inputs, strict=True):
            self.constants += [] if isinstance(data, str) else [numpy_helper.from_array(np.asarray(data), key)]
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return name

    def bytes(self, *shape: int) -> NDArray[np.int8]:
        return self.random.integers(-127, 128, shape, np.int8)

    def rounded(self, x: str) -> str:
        scale = np.float32(0.05), np.int8(0)
        return self.node("DequantizeLinear", self.node("QuantizeLinear", x, *scale), *scale)

    def weights(self, *shape: int) -> str:
        return self.node("DequantizeLinear", self.bytes(*shape), np.float32(3e-4), np.int8(0))

    def linear(self, x: str, depth: int, width: int) -> str:
        return self.rounded(self.node("MatMul", x, self.weights(depth, width)))

    def model(self, shape: list[int], output: str) -> onnx.ModelProto:
        x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in (("x", shape), (output, None)))
        graph = helper.make_graph(self.nodes, "model", [x], [y], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def joined_convolutions(channels: int, side: int = 14) -> onnx.ModelProto:
    """Two pointwise convolutions, whose bytes are joined along the channels."""
    graph = _Graph()
    x = graph.rounded("x")
    halves = [graph.rounded(graph.node("Conv", x, graph.weights(channels, 8, 1, 1))) for _ in range(2)]
    return graph.model([1, 8, side, side], graph.rounded(graph.node("Concat", *halves, axis=1)))


def dense_layers(count: int, width: int) -> onnx.ModelProto:
    graph = _Graph()
    x = graph.rounded("x")
    for _ in range(count):
        x = graph.linear(x, width, width)
    return graph.model([1, width], x)


def decoder(layers: int = 30, width: int = 576, hidden: int = 1536, words: int = 49152) -> onnx.ModelProto:
    """A Llama-style decoder on 16 embedded tokens. Three heads share each key and value. It has 134.5 M weights."""
    graph, tokens, groups, head = _Graph(), 16, 3, width // 9
    node, mask = graph.node, np.triu(np.full((tokens, tokens), -1e4, np.float32), 1)

    def normalized(x: str) -> str:
        mean = node("ReduceMean", node("Mul", x, x), axes=[-1])
        x = node("Div", x, node("Sqrt", node("Add", mean, np.float32(1e-5))))
        return graph.rounded(node("Mul", x, graph.random.uniform(0.5, 1.5, width).astype(np.float32)))

    def heads(x: str, count: int, perm: list[int]) -> str:
        x = node("Reshape", graph.linear(x, width, groups * count * head), np.array([tokens, groups, count, head]))
        return graph.rounded(node("Transpose", x, perm=perm))

    x = "x"
    for _ in range(layers):
        y = normalized(x)
        scores = node("MatMul", heads(y, 3, [1, 2, 0, 3]), heads(y, 1, [1, 2, 3, 0]))
        shares = node("Softmax", node("Add", node("Mul", scores, np.float32(head**-0.5)), mask), axis=-1)
        y = graph.rounded(node("MatMul", graph.rounded(shares), heads(y, 1, [1, 2, 0, 3])))
        y = node("Reshape", node("Transpose", y, perm=[2, 0, 1, 3]), np.array([tokens, width]))
        x = node("Add", x, graph.linear(graph.rounded(y), width, width))
        y = normalized(x)
        gate = graph.linear(y, width, hidden)
        y = node("Mul", node("Mul", gate, node("Sigmoid", gate)), graph.linear(y, width, hidden))
        x = node("Add", x, graph.linear(graph.rounded(y), hidden, width))
    return graph.model([tokens, width], graph.linear(normalized(x), width, words))
