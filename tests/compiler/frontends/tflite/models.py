"""Builds TFLite models with random weights and scales, and runs them on TFLite Micro or LiteRT.

The files are written with TFLite Micro's copy of the schema, which is not the one that the frontend reads them with.
"""

import math
from dataclasses import dataclass

import flatbuffers
import numpy as np
from tflite_micro.python.tflite_micro import runtime
from tflite_micro.tensorflow.lite.micro.python import schema_py_generated as schema

import systolab
from tests.compiler.frontends.harness import random_array

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6 = range(4)
_SPREAD = 74
"""The standard deviation of random bytes."""


@dataclass(frozen=True)
class Tensor:
    index: int
    shape: tuple
    dtype: np.dtype
    scale: object
    zero_point: object


class Net:
    """A model under construction. Its activations have the type `dtype`."""

    def __init__(self, rng, dtype=np.int8):
        self.rng, self.dtype = rng, np.dtype(dtype)
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators, self.graph.inputs = [], [], []
        self.inputs = []

    @property
    def is_float(self):
        return self.dtype.kind == "f"

    def tensor(self, shape, scale=None, zero_point=None, dtype=None, data=None, axis=0):
        """Bytes get a random zero point unless they are given one, and a scale of about 1/32."""
        dtype, tensor = np.dtype(dtype or self.dtype), schema.TensorT()
        tensor.name, tensor.shape = f"t{len(self.graph.tensors)}", [int(length) for length in shape]
        tensor.type = getattr(schema.TensorType, dtype.name.upper())
        if dtype.itemsize == 1:
            scale = self.about(1 / 32) if scale is None else scale
            zero_point = (
                int(self.rng.integers(-40, 40)) + 128 * (dtype == np.uint8) if zero_point is None else zero_point
            )
        if scale is not None and dtype.kind != "f":
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = np.atleast_1d(np.float32(scale))
            tensor.quantization.zeroPoint = np.full(np.size(scale), zero_point or 0, np.int64)
            tensor.quantization.quantizedDimension = axis
        if data is not None:
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = np.frombuffer(np.asarray(data, dtype).tobytes(), np.uint8)
        self.graph.tensors.append(tensor)
        return Tensor(
            len(self.graph.tensors) - 1, tuple(tensor.shape), dtype, 1 if scale is None else scale, zero_point
        )

    def about(self, scale, size=None):
        return scale * 2 ** self.rng.uniform(-1, 1, size)

    def input(self, *shape, **quantization):
        self.inputs.append(self.tensor(shape, **quantization))
        self.graph.inputs.append(self.inputs[-1].index)
        return self.inputs[-1]

    def constant(self, *shape, **quantization):
        return self.tensor(shape, data=random_array(self.rng, self.dtype, shape), **quantization)

    def integers(self, values):
        return self.tensor(np.shape(values), dtype=np.int32, data=values)

    def like(self, x, shape=None):
        return self.tensor(x.shape if shape is None else shape, x.scale, x.zero_point, x.dtype)

    def op(self, name, inputs, output, options=None, **fields):
        """`inputs` may have plain integers and lists of them. `options` names a table, less the word `Options`."""
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        operator.opcodeIndex = len(self.model.operatorCodes)
        operator.inputs = [
            -1 if x is None else (x if isinstance(x, Tensor) else self.integers(x)).index for x in inputs
        ]
        operator.outputs = [y.index for y in (output if isinstance(output, list) else [output])]
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")()
            assert set(fields) <= set(vars(operator.builtinOptions))
            vars(operator.builtinOptions).update(fields)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return output

    def _weights(self, x, shape, axis, per_channel=True, has_bias=True):
        """Weights and a bias, with which the result fills its bytes at the usual scale."""
        channels = shape[axis]
        spread = _SPREAD**2 * math.sqrt(math.prod(shape) / channels)
        scale = self.about(60 / 32 / spread / x.scale, channels if per_channel and self.dtype == np.int8 else None)
        weights = self.constant(*shape, scale=scale, zero_point=0 if self.dtype == np.int8 else None, axis=axis)
        if self.is_float:
            return weights, self.constant(channels) if has_bias else None
        sums = self.rng.normal(0, spread / 2, channels)
        bias = self.tensor([channels], scale * x.scale, dtype=np.int32, data=sums) if has_bias else None
        return weights, bias

    def conv(self, x, filters, kernel=(3, 3), stride=(1, 1), dilation=(1, 1), padding=SAME, act=NONE, groups=1, **more):
        """Without `filters` it is a depthwise convolution, and `groups` is its multiplier."""
        name, options, shape, axis = "CONV_2D", "Conv2D", (filters, *kernel, x.shape[3] // groups), 0
        fields = _window(stride, padding, act) | {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
        if filters is None:
            name, options, shape, axis = "DEPTHWISE_CONV_2D", "DepthwiseConv2D", (1, *kernel, x.shape[3] * groups), 3
            fields["depthMultiplier"] = groups
        parameters = self._weights(x, shape, axis, **more)
        spans = (np.array(kernel) - 1) * dilation + 1
        y = self.tensor((*_windowed(x, spans, stride, padding), shape[axis]))
        return self.op(name, [x, *parameters], y, options, **fields)

    def transpose_conv(self, x, filters, kernel, stride, padding, act=NONE, less=0, **more):
        weights, bias = self._weights(x, (filters, *kernel, x.shape[3]), 0, **more)
        lengths = np.multiply(x.shape[1:3], stride) + np.maximum(np.subtract(kernel, stride), 0) * padding - less
        y = self.tensor((x.shape[0], *lengths, filters))
        inputs = [list(y.shape), weights, x, *([bias] if bias else [])]
        return self.op("TRANSPOSE_CONV", inputs, y, "TransposeConv", **_window(stride, padding, act))

    def dense(self, x, columns, act=NONE, keep=False, per_channel=False, **more):
        depth = x.shape[-1] if keep else math.prod(x.shape[1:])
        parameters = self._weights(x, (columns, depth), 0, per_channel, **more)
        y = self.tensor((*(x.shape[:-1] if keep else x.shape[:1]), columns))
        fields = {"fusedActivationFunction": act, "keepNumDims": keep}
        return self.op("FULLY_CONNECTED", [x, *parameters], y, "FullyConnected", **fields)

    def matmul(self, a, b, adj_x=False, adj_y=False):
        rows, depth = a.shape[-2:][:: -1 if adj_x else 1]
        shape = (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), rows, b.shape[-2 if adj_y else -1])
        y = self.tensor(shape, self.about(a.scale * b.scale * _SPREAD**2 * math.sqrt(depth) / 60))
        return self.op("BATCH_MATMUL", [a, b], y, "BatchMatMul", adjX=adj_x, adjY=adj_y)

    def pool(self, kind, x, kernel, stride=(1, 1), padding=VALID, act=NONE):
        y = self.like(x, (*_windowed(x, kernel, stride, padding), x.shape[3]))
        fields = _window(stride, padding, act) | {"filterHeight": kernel[0], "filterWidth": kernel[1]}
        return self.op(f"{kind}_POOL_2D", [x], y, "Pool2D", **fields)

    def reduce(self, name, x, axes, keep=False):
        shape = np.zeros(x.shape).sum(tuple(axes), keepdims=keep).shape
        count = math.prod(x.shape) / math.prod(shape)
        scale = self.about(x.scale * (count if name == "SUM" else 1) / 2)
        y = self.like(x, shape) if name == "REDUCE_MAX" else self.tensor(shape, scale)
        return self.op(name, [x, axes], y, "Reducer", keepDims=keep)

    def binary(self, name, a, b, act=NONE):
        shape = np.broadcast_shapes(a.shape, b.shape)
        if name in ("MAXIMUM", "MINIMUM"):
            return self.op(name, [a, b], self.like(a, shape))
        scales = {"MUL": a.scale * b.scale * 100, "SQUARED_DIFFERENCE": (a.scale + b.scale) ** 2 * 100}
        y = self.tensor(shape, self.about(scales.get(name, a.scale if name == "PRELU" else a.scale + b.scale)))
        if name in ("ADD", "SUB", "MUL", "DIV"):
            return self.op(name, [a, b], y, name.title(), fusedActivationFunction=act)
        return self.op(name, [a, b], y)

    def unary(self, name, x, options=None, **fields):
        standard = {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)}
        if name in standard:
            y = self.tensor(x.shape, standard[name][0], standard[name][1] + 128 * (self.dtype == np.uint8))
        else:
            y = self.tensor(x.shape, self.about(x.scale))
        return self.op(name, [x], y, options, **fields)

    def move(self, name, x, parameters, shape, options=None, **fields):
        return self.op(name, [x, *parameters], self.like(x, shape), options, **fields)

    def saved(self, outputs, path):
        self.graph.outputs = [y.index for y in (outputs if isinstance(outputs, list) else [outputs])]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path

    def random_inputs(self):
        return [random_array(self.rng, x.dtype, x.shape) for x in self.inputs]


def _window(stride, padding, act):
    return {"strideH": stride[0], "strideW": stride[1], "padding": padding, "fusedActivationFunction": act}


def _windowed(x, spans, stride, padding):
    lengths = np.subtract(x.shape[1:3], (np.array(spans) - 1) * padding)
    return x.shape[0], *-(-lengths // stride)


def micro(path, inputs, count):
    interpreter = runtime.Interpreter.from_file(str(path), arena_size=1 << 24)
    for position, array in enumerate(inputs):
        interpreter.set_input(array, position)
    interpreter.invoke()
    return [np.array(interpreter.get_output(position)) for position in range(count)]


def litert(path, inputs, count):
    """With its reference kernels."""
    from ai_edge_litert.interpreter import Interpreter, OpResolverType

    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    for port, array in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], array)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()[:count]]


def check(net, outputs, folder, *, oracle=micro, inputs=None, steps=0, backend="model", **options):
    """Integers are within `steps` of the oracle's, and floats are close. Returns the names of the rows on the host."""
    path, inputs = net.saved(outputs, folder / "model.tflite"), inputs or net.random_inputs()
    result = systolab.compile(path, backend=backend, **{"target": "npu"} | options).run(inputs)
    expected = oracle(path, inputs, len(net.graph.outputs))
    for (name, got), wanted in zip(result.outputs.items(), expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), name
        if net.is_float:
            np.testing.assert_allclose(got, wanted, 1e-4, 1e-4 * np.nanmax(abs(wanted)), err_msg=name)
        else:
            np.testing.assert_allclose(got.astype(float), wanted.astype(float), 0, steps, err_msg=name)
    return {op.name for op in result.report.ops if op.placement == "host"}
