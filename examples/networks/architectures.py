"""Image classifiers as float ONNX models, written with `onnx.helper` so as to need no framework."""

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Floats = NDArray[np.float32]
Weights = Callable[[str, str | None, tuple[int, ...]], tuple[Floats, Floats]]
"""A layer's weights and bias, from its name, the name of its batch normalization, and the weights' shape."""

INPUT, OUTPUT = "image", "logits"
_CLASSES = 1000


def random_weights(name: str, _: str | None, shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    """Scaled so that activations neither die nor explode, and the same on every call."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    weights = random.standard_normal(shape, np.float32) * math.sqrt(1.5 / math.prod(shape[1:]))
    return weights, 0.1 * random.standard_normal(shape[0], np.float32)


def trained_weights(tensors: Mapping[str, Floats]) -> Weights:
    """From a checkpoint with timm's names. Each batch normalization is folded into its convolution."""

    def weights(name: str, norm: str | None, _: tuple[int, ...]) -> tuple[Floats, Floats]:
        if norm is None:
            return tensors[f"{name}.weight"], tensors[f"{name}.bias"]
        factor = tensors[f"{norm}.weight"] / np.sqrt(tensors[f"{norm}.running_var"] + np.float32(1e-5))
        bias = tensors[f"{norm}.bias"] - factor * tensors[f"{norm}.running_mean"]
        return tensors[f"{name}.weight"] * factor[:, None, None, None], bias

    return weights


@dataclass(frozen=True)
class _Image:
    name: str
    channels: int


@dataclass(frozen=True)
class _Graph:
    weights: Weights
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)

    def node(self, op: str, name: str, x: _Image, *others: str | NDArray[Any], **attributes: object) -> _Image:
        inputs = [other if isinstance(other, str) else f"{name}.{i}" for i, other in enumerate(others)]
        pairs = zip(others, inputs, strict=True)
        self.constants.extend(numpy_helper.from_array(data, key) for data, key in pairs if not isinstance(data, str))
        self.nodes.append(helper.make_node(op, [x.name, *inputs], [name], name, **attributes))
        return _Image(name, x.channels)

    def conv(self, name: str, norm: str, x: _Image, filters: int, size: int, stride: int = 1, group: int = 1) -> _Image:
        parameters = self.weights(name, norm, (filters, x.channels // group, size, size))
        self.node("Conv", name, x, *parameters, strides=[stride] * 2, pads=[size // 2] * 4, group=group)
        return _Image(name, filters)

    def relu(self, x: _Image) -> _Image:
        return self.node("Relu", f"{x.name}.relu", x)

    def relu6(self, x: _Image) -> _Image:
        return self.node("Clip", f"{x.name}.relu6", x, np.array(0, np.float32), np.array(6, np.float32))

    def classifier(self, x: _Image, size: int) -> onnx.ModelProto:
        return self.head(self.node("Flatten", "flatten", self.node("GlobalAveragePool", "global_pool", x)), size)

    def head(self, x: _Image, size: int) -> onnx.ModelProto:
        self.node("Gemm", "fc", x, *self.weights("fc", None, (_CLASSES, x.channels)), transB=1)
        self.nodes[-1].output[0] = OUTPUT
        image = helper.make_tensor_value_info(INPUT, onnx.TensorProto.FLOAT, [1, 3, size, size])
        logits = helper.make_tensor_value_info(OUTPUT, onnx.TensorProto.FLOAT, [1, _CLASSES])
        graph = helper.make_graph(self.nodes, "network", [image], [logits], self.constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def resnet(blocks: Sequence[int], bottleneck: bool, weights: Weights, size: int = 224) -> onnx.ModelProto:
    """Version 1.5, in which a bottleneck's stride is on its 3×3 convolution."""
    graph = _Graph(weights)
    x = graph.relu(graph.conv("conv1", "bn1", _Image(INPUT, 3), 64, 7, 2))
    x = graph.node("MaxPool", "maxpool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, count in enumerate(blocks):
        for block in range(count):
            name, width, stride = f"layer{stage + 1}.{block}", 64 << stage, 2 if stage and not block else 1
            if bottleneck:
                layers = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
            else:
                layers = [(width, 3, stride), (width, 3, 1)]
            y = x
            for i, layer in enumerate(layers, start=1):
                y = graph.conv(f"{name}.conv{i}", f"{name}.bn{i}", y if i == 1 else graph.relu(y), *layer)
            if y.channels != x.channels:
                x = graph.conv(f"{name}.downsample.0", f"{name}.downsample.1", x, y.channels, 1, stride)
            x = graph.relu(graph.node("Add", f"{name}.add", y, x.name))
    return graph.classifier(x, size)


def _inverted_residuals(
    stages: Sequence[Sequence[int]], kernels: Sequence[int], weights: Weights, size: int
) -> onnx.ModelProto:
    """Each stage is its expansion, its channels, its number of blocks and its stride, and has one size of kernel."""
    graph = _Graph(weights)

    def conv(name: str, x: _Image, *layer: int) -> _Image:
        return graph.conv(name, f"{name}.bn", x, *layer)

    x = graph.relu6(conv("stem", _Image(INPUT, 3), 32, 3, 2))
    for stage, ((expansion, channels, count, stride), kernel) in enumerate(zip(stages, kernels, strict=True)):
        for block in range(count):
            name = f"blocks.{stage}.{block}"
            y = graph.relu6(conv(f"{name}.expand", x, expansion * x.channels, 1)) if expansion > 1 else x
            y = graph.relu6(conv(f"{name}.depthwise", y, y.channels, kernel, 1 if block else stride, y.channels))
            y = conv(f"{name}.project", y, channels, 1)
            x = graph.node("Add", f"{name}.add", y, x.name) if block else y
    return graph.classifier(graph.relu6(conv("head", x, 1280, 1)), size)


def mobilenet_v2(weights: Weights, size: int = 224) -> onnx.ModelProto:
    stages = (1, 16, 1, 1), (6, 24, 2, 2), (6, 32, 3, 2), (6, 64, 4, 2), (6, 96, 3, 1), (6, 160, 3, 2), (6, 320, 1, 1)
    return _inverted_residuals(stages, [3] * len(stages), weights, size)


def efficientnet_lite0(weights: Weights, size: int = 224) -> onnx.ModelProto:
    stages = (1, 16, 1, 1), (6, 24, 2, 2), (6, 40, 2, 2), (6, 80, 3, 2), (6, 112, 3, 1), (6, 192, 4, 2), (6, 320, 1, 1)
    return _inverted_residuals(stages, [3, 3, 5, 3, 5, 5, 3], weights, size)


def shufflenet_v2(weights: Weights, size: int = 224) -> onnx.ModelProto:
    """At width 1.0. Each block ends by joining two halves of the channels and interleaving them."""
    graph = _Graph(weights)

    def pointwise(name: str, x: _Image, filters: int) -> _Image:
        return graph.relu(graph.conv(name, f"{name}.bn", x, filters, 1))

    def separable(name: str, x: _Image, filters: int, stride: int) -> _Image:
        x = graph.conv(f"{name}.depthwise", f"{name}.depthwise.bn", x, x.channels, 3, stride, x.channels)
        return pointwise(f"{name}.project", x, filters)

    def channels(name: str, x: _Image, start: int, count: int) -> _Image:
        return _Image(graph.node("Slice", name, x, *np.array([[start], [start + count], [1]])).name, count)

    x = graph.relu(graph.conv("stem", "stem.bn", _Image(INPUT, 3), 24, 3, 2))
    x = graph.node("MaxPool", "maxpool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, (half, count) in enumerate([(58, 4), (116, 8), (232, 4)]):
        side = math.ceil(size / (8 << stage))
        for block in range(count):
            name = f"stage{stage + 2}.{block}"
            left = channels(f"{name}.left", x, 0, half) if block else separable(f"{name}.left", x, half, 2)
            right = channels(f"{name}.right", x, half, half) if block else x
            right = separable(name, pointwise(f"{name}.expand", right, half), half, 1 if block else 2)
            x = graph.node("Concat", f"{name}.concat", left, right.name, axis=1)
            x = graph.node("Reshape", f"{name}.groups", x, np.array([1, 2, half, side, side]))
            x = graph.node("Transpose", f"{name}.shuffle", x, perm=[0, 2, 1, 3, 4])
            x = _Image(graph.node("Reshape", name, x, np.array([1, 2 * half, side, side])).name, 2 * half)
    return graph.classifier(pointwise("head", x, 1024), size)


def deit(width: int, heads: int, depth: int, weights: Weights, size: int = 224) -> onnx.ModelProto:
    """A vision transformer on patches of 16×16 pixels, in the nodes that PyTorch exports for timm's."""
    graph, tokens = _Graph(weights), (size // 16) ** 2 + 1

    def linear(name: str, x: _Image, features: int) -> _Image:
        matrix, bias = weights(name, None, (features, x.channels))
        return _Image(graph.node("Add", f"{name}.add", graph.node("MatMul", name, x, matrix.T), bias).name, features)

    def norm(name: str, x: _Image) -> _Image:
        gain, bias = weights(name, None, (width, width))
        return graph.node("LayerNormalization", name, x, 1 + gain[0], bias, epsilon=1e-6)

    def attention(name: str, x: _Image) -> _Image:
        x = linear(f"{name}.qkv", x, 3 * width)
        x = graph.node("Reshape", f"{name}.heads", x, np.array([1, tokens, 3, heads, width // heads]))
        x = graph.node("Transpose", f"{name}.parts", x, perm=[2, 0, 3, 1, 4])
        q, k, v = (graph.node("Gather", f"{name}.{part}", x, np.array(i)) for i, part in enumerate("qkv"))
        q = graph.node("Mul", f"{name}.scale", q, np.array((width // heads) ** -0.5, np.float32))
        x = graph.node("MatMul", f"{name}.scores", q, graph.node("Transpose", f"{name}.kt", k, perm=[0, 1, 3, 2]).name)
        x = graph.node("MatMul", f"{name}.context", graph.node("Softmax", f"{name}.softmax", x), v.name)
        x = graph.node("Transpose", f"{name}.tokens", x, perm=[0, 2, 1, 3])
        x = graph.node("Reshape", f"{name}.joined", x, np.array([1, tokens, width]))
        return linear(f"{name}.proj", _Image(x.name, width), width)

    def gelu(name: str, x: _Image) -> _Image:
        y = graph.node("Erf", f"{name}.erf", graph.node("Div", f"{name}.div", x, np.array(math.sqrt(2), np.float32)))
        y = graph.node("Mul", f"{name}.mul", x, graph.node("Add", f"{name}.add", y, np.array(1, np.float32)).name)
        return graph.node("Mul", name, y, np.array(0.5, np.float32))

    parameters = weights("patch_embed", None, (width, 3, 16, 16))
    x = graph.node("Conv", "patch_embed", _Image(INPUT, width), *parameters, strides=[16, 16])
    x = graph.node("Reshape", "patches", x, np.array([1, width, tokens - 1]))
    x = graph.node("Transpose", "tokens", x, perm=[0, 2, 1])
    graph.constants.append(numpy_helper.from_array(weights("cls_token", None, (1, 1, width))[0], "cls_token"))
    x = graph.node("Concat", "with_cls_token", _Image("cls_token", width), x.name, axis=1)
    x = graph.node("Add", "pos_embed", x, weights("pos_embed", None, (tokens, width))[0][None])
    for name in (f"blocks.{block}" for block in range(depth)):
        x = graph.node("Add", f"{name}.add1", x, attention(f"{name}.attn", norm(f"{name}.norm1", x)).name)
        y = gelu(f"{name}.mlp.act", linear(f"{name}.mlp.fc1", norm(f"{name}.norm2", x), 4 * width))
        x = graph.node("Add", f"{name}.add2", x, linear(f"{name}.mlp.fc2", y, width).name)
    return graph.head(graph.node("Gather", "cls", norm("norm", x), np.array(0), axis=1), size)


ARCHITECTURES: Mapping[str, Callable[..., onnx.ModelProto]] = {
    "resnet18": partial(resnet, (2, 2, 2, 2), False),
    "resnet50": partial(resnet, (3, 4, 6, 3), True),
    "mobilenet_v2": mobilenet_v2,
    "efficientnet_lite0": efficientnet_lite0,
    "shufflenet_v2": shufflenet_v2,
    "deit_tiny": partial(deit, 192, 3, 12),
}
