"""Seeded chains of quantized operators with unusual shapes, scales and attributes, and their check by ONNX Runtime.

    python -m tests.compiler.frontends.onnx.odd_graphs SEED NUMBER FOLDER        saves one graph and its inputs

Differences of a step grow along a chain. So ONNX Runtime gets each stage's input from our own run, and every stage is
held to its own bound.
"""

import argparse
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import onnx
from numpy import float32, int8, int32, uint8
from onnx import compose, helper

from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, in_onnx_runtime

GRAPHS_IN_A_PROGRAM = 10
FLOAT_ERROR = 0.003
"""In steps: what the order of float32 operations may change."""


@dataclass(frozen=True)
class Bytes:
    name: str
    quantization: Quantization
    shape: tuple

    @property
    def dtype(self):
        return type(self.quantization.zero_point)

    @property
    def magnitude(self):
        return self.quantization.scale * 128

    @property
    def operands(self):
        return self.name, *self.quantization.operands


@dataclass(frozen=True)
class Stage:
    result: Bytes
    steps: float
    """How far it may be from `floats` before rounding, or from ONNX Runtime's bytes where there are no floats."""
    floats: str | None = None


class OddGraph(Model):
    def __init__(self, seed, number):
        super().__init__(21, [seed, number])
        self.number, self.stages = number, []
        self.has_few_bits = self.chance(0.3)
        dtype = self.pick(int8, uint8)
        shape = (self.pick(1, 1, 2), self.pick(1, 2, 3, 4, 6, 17), *self.sizes(self.pick(1, 2, 2, 2, 2, 3), 3, 9))
        data = self.array(shape, dtype) // (32 if self.has_few_bits else 1)
        zero_point = dtype(self.random.choice(data.ravel()))
        x = Bytes(self.feed(data), Quantization(self.scale(), zero_point), shape)
        for _ in range(self.pick(1, 2, 3)):
            self.stages.append(self.pick(*ANYWHERE, *(ON_IMAGES if len(x.shape) > 2 else ()))(self, x))
            x = self.stages[-1].result
        self.output(*(stage.result.name for stage in self.stages))

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def sizes(self, count, least, most):
        return self.random.integers(least, most, count, endpoint=True).tolist()

    def scale(self):
        """Powers of two make ties."""
        return 2.0 ** -self.pick(1, 4, 6) if self.chance(0.2) else 10 ** self.random.uniform(-3, 0)

    def floats(self, x):
        return self.dequantize(x.name, x.quantization)

    def value(self, name):
        proto = self.proto()
        proto.graph.output.add(name=name)
        return in_onnx_runtime(proto.SerializeToString(), self.feeds, optimize=False)[name]

    def as_computed(self, y):
        """ONNX Runtime may infer another shape than it computes, and would then reject the nodes that follow."""
        return self.node("Reshape", y, list(self.value(y).shape))

    def fitted(self, values, dtype, magnitude=0.0):
        """A quantization that the values fill or overflow a little, and that hides float32's error at `magnitude`."""
        low, high = min(values.min(), 0), max(values.max(), 0)
        scale = float((high - low) or 1) / (7 if self.has_few_bits else self.pick(100, 255, 300))
        scale = max(scale, float(magnitude) / 2000)
        scale = 2.0 ** round(np.log2(scale)) if self.chance(0.2) else scale
        least = np.iinfo(dtype).min
        return Quantization(scale, dtype(min(least + round(-low / scale), least + 255)))

    def finish(self, y, magnitude, steps=0.0):
        """Perhaps clip floats, and quantize them. `magnitude` is that of the terms that they were computed from."""
        values = self.value(y)
        if self.chance(0.25):
            y = self.node("Relu", y)
        elif self.chance(0.2):
            y = self.node("Clip", y, *np.quantile(values, [0.1, 0.8]).astype(float32))
        quantization = self.fitted(values, self.pick(int8, uint8), magnitude)
        return Stage(Bytes(self.quantize(y, quantization), quantization, values.shape), steps + FLOAT_ERROR, y)

    def operator(self, op, operands, quantization, steps, *more, **attributes):
        y = self.node(op, *operands, *quantization.operands, *more, **attributes)
        return Stage(Bytes(y, quantization, self.value(y).shape), steps)

    def filters(self, shape, axis, dtype):
        """Weights, their scales and their zero points."""
        middle = 0 if dtype is int8 else 128
        reach = 3 if self.has_few_bits else 63  # ONNX Runtime saturates on wider ones where there is no VNNI.
        weights = (middle + self.random.integers(-reach, reach, shape, endpoint=True)).astype(dtype)
        if self.chance():
            return weights, float32(self.scale()), dtype(middle + self.pick(0, 0, -2, 1))
        scales = (self.scale() * self.random.uniform(0.3, 1, shape[axis])).astype(float32)
        return weights, scales, np.full(shape[axis], middle, dtype)

    def windows(self, lengths, dilated):
        """A kernel and the attributes that go with it."""
        rank = len(lengths)
        kernel = [self.sizes(1, 1, min(length, 4))[0] for length in lengths]
        strides = self.sizes(rank, 1, 3)
        if self.chance(0.25):  # ONNX Runtime's pools crop their input where a stride is longer than the kernel.
            mode = self.pick("SAME_UPPER", "SAME_LOWER", "VALID")
            return kernel, {"auto_pad": mode, "strides": np.minimum(strides, kernel).tolist()}
        attributes = {"strides": strides, "pads": [self.sizes(1, 0, size - 1)[0] for size in kernel * 2]}
        if dilated and self.chance(0.3):
            attributes["dilations"] = [1 + (2 * size - 1 <= n) for size, n in zip(kernel, lengths, strict=True)]
        return kernel, attributes

    def convolution(self, x):
        """The shape of the filters, and the attributes."""
        kernel, attributes = self.windows(x.shape[2:], dilated=True)
        groups = self.pick(1, *(n for n in range(1, x.shape[1] + 1) if x.shape[1] % n == 0))
        return (groups * self.pick(1, 1, 2, 5), x.shape[1] // groups, *kernel), attributes | {"group": groups}

    def pool(self, x, dilated=False):
        kernel, attributes = self.windows(x.shape[2:], dilated)
        return attributes | {"kernel_shape": kernel, "ceil_mode": int("pads" in attributes and self.chance())}


def layer(g, x):
    """A convolution or a matrix product in the QDQ form, with constants that scale and shift its channels."""
    op = "Conv" if len(x.shape) > 2 and g.chance(0.7) else "Gemm" if len(x.shape) == 2 and g.chance() else "MatMul"
    shape, attributes = g.convolution(x) if op == "Conv" else ((x.shape[-1], g.pick(1, 3, 18)), {})
    axis = int(op != "Conv")
    weights, scales, zero_points = g.filters(shape, axis, g.pick(int8, uint8))
    operands = [g.floats(x), g.node("DequantizeLinear", weights, scales, zero_points, axis=axis)]
    channels, unit = shape[axis], scales * float32(x.quantization.scale)
    size = float32(unit.mean() * (5 if g.has_few_bits else 3000))
    along = (channels, *[1] * (len(x.shape) - 2)) if op == "Conv" else (channels,)

    kind = g.pick("none", "float", "int32", "int8", "large")
    if kind == "float":
        bias = g.array([channels]) * size
    elif kind == "int8":
        bias = g.node("DequantizeLinear", g.array([channels], int8), size / float32(g.pick(3, 64)))
    elif kind != "none":
        reach = 2e9 if kind == "large" else size / unit.mean()
        bias = g.node("DequantizeLinear", g.random.uniform(-reach, reach, channels).astype(int32), unit, axis=0)
        size *= float32(1e9 * unit.mean() / size if kind == "large" else 1)
    y = g.node(op, *operands, *([] if kind == "none" or op == "MatMul" else [bias]), **attributes)
    y = g.node("Add", y, bias) if kind != "none" and op == "MatMul" else y

    tail = [g.pick("Add", "Mul", "BatchNormalization") for _ in range(g.pick(0, 1, 2))]
    for step in tail:
        if step == "BatchNormalization" and (op == "Conv" or len(x.shape) == 2):
            gain, shift, mean = g.array([3, channels])
            y = g.node(step, y, gain, shift * size, mean * size, g.random.uniform(0.5, 2, channels).astype(float32))
        else:
            y = g.node("Add", g.array(along) * size, y) if step == "Add" else g.node("Mul", y, g.array(along))
    stage = g.finish(y, 4 * size)
    # A float bias is rounded to the scale of the sums, and a constant added to a bare MatMul is its bias.
    is_rounded = not tail if kind == "float" else kind == "none" and op != "Conv" and tail == ["Add"]
    return replace(stage, steps=stage.steps + is_rounded * min(unit.max() / stage.result.quantization.scale, 1) / 2)


def integer_layer(g, x):
    op = "QLinearConv" if len(x.shape) > 2 and g.chance(0.7) else "QLinearMatMul"
    op = "com.microsoft.QGemm" if len(x.shape) == 2 and g.chance() else op
    shape, attributes = g.convolution(x) if op == "QLinearConv" else ((x.shape[-1], g.pick(1, 3, 18)), {})
    axis = int(op != "QLinearConv")
    w = g.filters(shape, axis, x.dtype)
    floats = g.node("MatMul" if axis else "Conv", g.floats(x), g.node("DequantizeLinear", *w, axis=axis), **attributes)
    y, bias = g.fitted(g.value(floats), x.dtype, x.magnitude * w[1].max()), int32(g.sizes(shape[axis], -20, 20))
    if op == "com.microsoft.QGemm":
        return g.operator(op, [*x.operands, *w, bias], y, 0, alpha=g.pick(1.0, 0.5))
    return g.operator(op, [*x.operands, *w], y, 0, *([] if axis else [bias]), **attributes)


def transposed_convolution(g, x):
    rank = len(x.shape) - 2
    kernel, strides = g.sizes(rank, 1, 4), g.sizes(rank, 1, 3 if rank < 3 else 2)
    attributes = {"strides": strides, "output_padding": [g.sizes(1, 0, stride - 1)[0] for stride in strides]}
    if g.chance():
        attributes["auto_pad"] = g.pick("SAME_UPPER", "SAME_LOWER", "VALID")
    else:
        attributes["pads"] = [g.sizes(1, 0, (size - 1) // 2)[0] for size in kernel * 2]
        attributes["dilations"] = g.sizes(rank, 1, 2)
    attributes["group"] = g.pick(1, *(n for n in range(1, x.shape[1] + 1) if x.shape[1] % n == 0))
    weights, scales, zero_points = g.filters((x.shape[1], g.pick(1, 2), *kernel), 1, g.pick(int8, uint8))
    w = g.node("DequantizeLinear", weights, scales, zero_points, axis=1)
    y = g.node("ConvTranspose", g.floats(x), w, **attributes)
    return g.finish(g.as_computed(y), x.magnitude * scales.max() * 64)


def pool(g, x):
    op = g.pick("MaxPool", "AveragePool", "AveragePool", "GlobalAveragePool", "GlobalMaxPool")
    attributes = {} if "Global" in op else g.pool(x, dilated=op == "MaxPool")
    if op == "AveragePool":
        attributes["count_include_pad"] = g.pick(0, 1)
    y = g.floats(x)
    if g.chance(0.2):
        y = g.node("Pad", y, [0, 0, *g.sizes(len(x.shape) - 2, 0, 1)] * 2)
    if "dilations" in attributes:  # A dilated window may hold nothing but padding, and then has no maximum.
        attributes |= {"pads": [0] * len(attributes["pads"])}
    return g.finish(g.as_computed(g.node(op, y, **attributes)), x.magnitude)


def integer_pool(g, x):
    y = g.fitted(g.value(g.floats(x)), x.dtype)
    if g.chance(0.2):
        return g.operator("com.microsoft.QLinearGlobalAveragePool", x.operands, y, 1, channels_last=g.pick(0, 1))
    return g.operator("com.microsoft.QLinearAveragePool", x.operands, y, 1, count_include_pad=g.pick(0, 1), **g.pool(x))


def binary(g, x):
    data = g.array([g.pick(length, length, length, 1) for length in x.shape], x.dtype)
    quantization = Quantization(x.quantization.scale * g.pick(0.01, 0.7, 1, 40), g.array([], x.dtype)[()])
    other, op = g.pick(data, g.feed(data)), g.pick("Add", "Add", "Sub", "Mul", "Mul")
    y = g.node(op, *[g.floats(x), g.dequantize(other, quantization)][:: g.pick(1, -1)])
    if op == "Sub" or g.chance():
        return g.finish(y, 0, 0.25) if op == "Mul" else g.finish(y, x.magnitude, 0.5)
    operands = [*x.operands, other, *quantization.operands]
    return g.operator(
        f"com.microsoft.QLinear{op}", operands, g.fitted(g.value(y), x.dtype, x.magnitude * (op == "Add")), 1
    )


def unary(g, x):
    op = g.pick("Sigmoid", "LeakyRelu", "Softmax")
    attributes = {"axis": g.sizes(1, -len(x.shape), len(x.shape) - 1)[0]} if op == "Softmax" and g.chance() else {}
    if g.chance():
        return g.finish(g.node(op, g.floats(x), **attributes), 1)
    if op == "Softmax":
        y = Quantization(1 / 256, x.dtype(np.iinfo(x.dtype).min))
        return g.operator("com.microsoft.QLinearSoftmax", x.operands, y, 1, opset=g.pick(11, 13), **attributes)
    return g.operator(
        f"com.microsoft.QLinear{op}", x.operands, g.fitted(g.value(g.node(op, g.floats(x))), x.dtype, 1), 1
    )


def activation(g, x):
    """A small graph of elementwise operators on one tensor."""
    values = [g.node("Mul", g.floats(x), float32(g.pick(1, 4, -3) / x.magnitude))]
    for _ in range(g.pick(1, 2, 4)):
        op = g.pick("Tanh", "Erf", "Sigmoid", "HardSwish", "Gelu", "Elu", "Softplus", "Abs", "Add", "Sub", "Mul", "Max")
        others = [g.pick(*values, g.array([]))] if op in ("Add", "Sub", "Mul", "Max") else []
        values.append(g.node(op, values[-1], *others))
    return g.finish(values[-1], 16)


def scaled_channels(g, x):
    """Float constants that scale and shift bytes along one axis."""
    axis = g.sizes(1, 0, len(x.shape) - 1)[0]
    gain, offset = g.array([2, x.shape[axis], *[1] * (len(x.shape) - axis - 1)])
    y = g.node("Mul", g.floats(x), gain)
    y = g.node(g.pick("Add", "Sub"), offset * float32(x.magnitude), y) if g.chance(0.7) else y
    return g.finish(y, 4 * x.magnitude)


def movement(g, x):
    y, rank = g.floats(x), len(x.shape)
    axis = g.sizes(1, -rank, rank - 1)[0]
    op = g.pick("Transpose", "Flatten", "Concat", "Slice", "Pad", "Gather", "Resize", "ReduceMean", "Identity")
    other = g.dequantize(x.name, replace(x.quantization, scale=x.quantization.scale * g.pick(1, 0.6)))
    operands, attributes = {
        "Transpose": ([], {"perm": g.random.permutation(rank).tolist()}),
        "Concat": ([other], {"axis": axis}),
        "Gather": ([g.sizes(3, 0, x.shape[axis] - 1)], {"axis": axis}),
        "Resize": ([None, float32([1] * (rank - 1) + [g.pick(2, 3)])], {}),
        "Slice": ([[-1], [-99], [axis], [-g.pick(1, 2)]], {}),
        "Pad": ([g.sizes(2, 0, 2), float32(g.pick(0, x.quantization.scale * 2.3)), [axis]], {}),
        "ReduceMean": ([g.pick([axis], list(range(min(2, rank - 1), rank)))], {}),
    }.get(op, ([], {}))
    return g.finish(g.node(op, y, *operands, **attributes), x.magnitude)


ANYWHERE = (layer, layer, layer, integer_layer, binary, binary, unary, activation, scaled_channels, movement)
ON_IMAGES = (pool, pool, integer_pool, transposed_convolution)


def faults(graph, outputs):
    """What is wrong with our outputs of one graph."""
    proto, feeds = graph.proto(), dict(graph.feeds)
    for stage in graph.stages:
        name, ours = stage.result.name, outputs[stage.result.name]
        if (ours.dtype, ours.shape) != (stage.result.dtype, stage.result.shape):
            yield f"graph {graph.number}: {name} is {ours.dtype}{list(ours.shape)}, and should be {stage.result}"
            return
        for node in proto.graph.node:
            node.input[:] = [f"our {name}" if used == name else used for used in node.input]
        kind = helper.np_dtype_to_tensor_dtype(ours.dtype)
        proto.graph.input.append(helper.make_tensor_value_info(f"our {name}", kind, ours.shape))
        proto.graph.output.extend([onnx.ValueInfoProto(name=stage.floats)] if stage.floats else [])
        feeds[f"our {name}"] = ours
    expected = in_onnx_runtime(proto.SerializeToString(), feeds, optimize=False)
    for stage in graph.stages:
        name, (scale, zero_point) = stage.result.name, stage.result.quantization.operands
        wanted, bound = expected[name].astype(np.float64), stage.steps
        if stage.floats:
            limits = np.iinfo(stage.result.dtype)
            wanted = np.clip(expected[stage.floats].astype(np.float64) / scale + zero_point, limits.min, limits.max)
            bound += 0.5
        if not (distance := np.abs(outputs[name] - wanted).max()) <= bound:
            yield f"graph {graph.number}: {name} is {distance:.3f} steps from ONNX Runtime, and may be {bound:.3f}"


def check(seed, first, folder):
    """The faults of the graphs from number `first` on. They make one program, which costs less than one for each."""
    graphs = [OddGraph(seed, number) for number in range(first, first + GRAPHS_IN_A_PROGRAM)]
    whole = Model(21)
    for graph in graphs:
        part = compose.add_prefix_graph(graph.proto().graph, f"{graph.number}/")
        whole.nodes += part.node
        whole.constants += part.initializer
        whole.inputs += part.input
        whole.outputs += [info.name for info in part.output]
        whole.feeds |= {f"{graph.number}/{name}": array for name, array in graph.feeds.items()}
    outputs = whole.run(folder, MACHINES[1] if first // GRAPHS_IN_A_PROGRAM % 4 == 3 else MACHINES[2]).outputs
    return [
        fault
        for graph in graphs
        for fault in faults(graph, {name: outputs[f"{graph.number}/{name}"] for name in graph.outputs})
    ]


def main():
    parser = argparse.ArgumentParser(description="Save one generated graph and its inputs, to study a failure.")
    parser.add_argument("seed", type=int)
    parser.add_argument("number", type=int)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    graph = OddGraph(arguments.seed, arguments.number)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    np.savez(arguments.folder / "inputs.npz", **graph.feeds)
    print(graph.save(arguments.folder))


if __name__ == "__main__":
    main()
