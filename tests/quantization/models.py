"""Small float models, spelt as exporters spell them."""

import numpy as np
import onnx
from onnx import helper, numpy_helper

WIDTH, HEADS, VOCABULARY = 32, 2, 50


class Graph:
    def __init__(self, rng, opset=17):
        self.rng, self.opset, self.nodes, self.constants = rng, opset, [], []

    def __call__(self, op, *inputs, name=None, **attributes):
        """Adds a node. Inputs that are not names become constants."""
        name = name or f"{op}{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, [*map(self.constant, inputs)], [name], name, **attributes))
        return name

    def constant(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array.astype("f4") if array.dtype.kind == "f" else array, name))
        return name

    def random(self, *shape, deviation=1.0):
        return deviation * self.rng.standard_normal(shape)

    def linear(self, x, rows, columns, name=None):
        product = self("MatMul", x, self.random(rows, columns, deviation=rows**-0.5), name=name)
        return self("Add", self.random(columns, deviation=0.1), product)

    def conv(self, x, channels, filters, op="Conv", **attributes):
        shape = (filters, channels) if op == "Conv" else (channels, filters)
        return self(op, x, self.random(*shape, 3, 3, deviation=(9 * channels) ** -0.5), pads=[1] * 4, **attributes)

    def batch_norm(self, x, channels):
        gain, variance = self.rng.uniform(0.5, 2, (2, channels))
        return self("BatchNormalization", x, gain, *self.random(2, channels, deviation=0.3), variance)

    def norm(self, x, width, centered=True):
        x = self("Sub", x, self("ReduceMean", x, axes=[-1])) if centered else x
        root = self("Sqrt", self("Add", self("ReduceMean", self("Pow", x, 2.0), axes=[-1]), 1e-6))
        x = self("Div", x, root) if centered else self("Mul", x, self("Div", 1.0, root))
        x = self("Mul", x, 1 + self.random(width, deviation=0.1))
        return self("Add", x, self.random(width, deviation=0.1)) if centered else x

    def gelu(self, x):
        return self("Mul", self("Mul", x, self("Add", self("Erf", self("Div", x, 2**0.5)), 1.0)), 0.5)

    def save(self, path, inputs, *outputs):
        """`inputs` maps each name to a type and a shape."""
        infos = [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape)
            for name, (dtype, shape) in inputs.items()
        ]
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "test", infos, results, self.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=8)
        onnx.save(onnx.shape_inference.infer_shapes(model), path)
        return path


def bert(rng, path):
    """One block, in opset 11 and with symbolic sizes."""
    g = Graph(rng, opset=11)
    mask = g("Mul", g("Sub", 1.0, g("Cast", g("Unsqueeze", "mask", axes=[1, 2]), to=1)), np.finfo("f4").min)
    length = g("Unsqueeze", g("Gather", g("Shape", "ids"), 1), axes=[0])
    positions = g("Gather", g.random(64, WIDTH), g("Slice", np.arange(64)[None], [0], length, [1]))
    x = g.norm(g("Add", g("Gather", g.random(VOCABULARY, WIDTH), "ids"), positions), WIDTH)

    def heads(order):
        return g("Transpose", g("Reshape", g.linear(x, WIDTH, WIDTH), [0, 0, HEADS, WIDTH // HEADS]), perm=order)

    scores = g("Add", g("Div", g("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), 4.0), mask)
    y = g("MatMul", g("Softmax", scores, axis=3), heads([0, 2, 1, 3]))
    y = g("Reshape", g("Transpose", y, perm=[0, 2, 1, 3]), [0, 0, WIDTH])
    x = g.norm(g("Add", g.linear(y, WIDTH, WIDTH), x), WIDTH)
    x = g.norm(g("Add", g.linear(g.gelu(g.linear(x, WIDTH, 64)), 64, WIDTH), x), WIDTH)
    return g.save(path, dict.fromkeys(("ids", "mask"), ("i8", ["batch", "tokens"])), x)


def sentence(rng, tokens=16):
    mask = np.arange(tokens)[None] < rng.integers(tokens // 2, tokens)
    return {"ids": rng.integers(1, VOCABULARY, (1, tokens)) * mask, "mask": mask.astype("i8")}


def cnn(rng, path):
    """Batch norms in each position, a residual, a gate and a concatenation."""
    g = Graph(rng)
    x = g("Relu", g.batch_norm(g.conv("x", 3, 8), 8))
    x = g("MaxPool", x, kernel_shape=[2, 2], strides=[2, 2])
    x = g("Relu", g("Add", x, g("Mul", g.conv(x, 8, 8), g.random(8, 1, 1))))
    y = g.conv(x, 8, 8)
    x = g("Relu", g.batch_norm(g("Concat", x, g("Mul", y, g("Sigmoid", y)), axis=1), 16))
    x = g(
        "Gemm",
        g("Flatten", g("GlobalAveragePool", x)),
        g.random(10, 16),
        g.random(1, 10),
        transB=1,
        alpha=0.5,
        beta=2.0,
    )
    return g.save(path, {"x": ("f4", [1, 3, 8, 8])}, g.batch_norm(x, 10))


def pictures(rng, count):
    return rng.standard_normal((count, 3, 8, 8), np.float32)
