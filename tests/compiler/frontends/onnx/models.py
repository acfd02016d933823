"""Builds small ONNX models, and runs them here and in ONNX Runtime."""

from dataclasses import dataclass

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

import systolab
from tests.seed import generator

MACHINES = [("tile", "cpu"), ("tile", "model"), ("npu", "model")]


@dataclass(frozen=True)
class Quantization:
    scale: float
    zero_point: np.integer

    @property
    def operands(self):
        return np.float32(self.scale), self.zero_point


class Model:
    """A node's operands are names, arrays (which become initializers), or None where they are left out."""

    def __init__(self, opset=17, seed=0):
        self.opset = opset
        self.random = generator(seed)
        self.nodes, self.constants, self.inputs, self.outputs = [], [], [], []
        self.feeds = {}

    def array(self, shape, dtype=np.float32):
        """Floats are normal, and integers span their type."""
        if np.dtype(dtype).kind in "iu":
            return self.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
        return np.asarray(self.random.standard_normal(shape)).astype(dtype)

    def input(self, shape, dtype=np.float32):
        return self.feed(self.array(shape, dtype))

    def feed(self, array, name=None, declared=None):
        name = name or f"input{len(self.inputs)}"
        self.feeds[name] = np.asarray(array)
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        self.inputs.append(helper.make_tensor_value_info(name, kind, declared or array.shape))
        return name

    def node(self, op, *operands, name=None, results=1, **attributes):
        domain, _, op = op.rpartition(".")
        name = f"{op}{len(self.nodes)}" if name is None else name
        outputs = [f"t{len(self.nodes)}_{i}" for i in range(results)]
        self.nodes.append(helper.make_node(op, map(self._named, operands), outputs, name, domain=domain, **attributes))
        return outputs[0] if results == 1 else outputs

    def quantize(self, x, quantization):
        return self.node("QuantizeLinear", x, *quantization.operands)

    def dequantize(self, x, quantization):
        return self.node("DequantizeLinear", x, *quantization.operands)

    def rounded(self, x, quantization):
        return self.dequantize(self.quantize(x, quantization), quantization)

    def weights(self, shape, axis=0):
        """Dequantized int8 weights with a scale for each channel, and those scales."""
        scales = self.random.uniform(0.5, 1, shape[axis]).astype(np.float32) / (
            100 * np.sqrt(np.prod(shape) / shape[axis])
        )
        scales = scales.astype(np.float32)
        zero_points = np.zeros(shape[axis], np.int8)
        return self.node("DequantizeLinear", self.array(shape, np.int8), scales, zero_points, axis=axis), scales

    def bias(self, scales):
        integers = self.random.integers(-3000, 3000, scales.shape, np.int32)
        return self.node("DequantizeLinear", integers, scales, np.zeros_like(integers), axis=0)

    def output(self, *names):
        self.outputs += names
        return self

    def proto(self):
        outputs = [onnx.ValueInfoProto(name=name) for name in self.outputs]
        graph = helper.make_graph(self.nodes, "test", self.inputs, outputs, self.constants)
        domains = sorted({node.domain for node in self.nodes} - {""})
        opsets = [helper.make_opsetid("", self.opset), *(helper.make_opsetid(domain, 1) for domain in domains)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def save(self, folder):
        onnx.save(self.proto(), folder / "model.onnx")
        return folder / "model.onnx"

    def run(self, folder, machine=MACHINES[0]):
        target, backend = machine
        return systolab.compile(self.save(folder), target, backend=backend, example_inputs=self.feeds).run(self.feeds)

    def expected(self, optimize=True):
        return in_onnx_runtime(self.proto().SerializeToString(), self.feeds, optimize)

    def _named(self, operand):
        if operand is None or isinstance(operand, str):
            return operand or ""
        array = np.asarray(operand, np.int64) if isinstance(operand, int | list) else np.asarray(operand)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def in_onnx_runtime(model, feeds, optimize=True):
    """With `optimize` it runs a QDQ layer as an integer kernel, and without it in floats."""

    def load(*settings):
        options, levels = onnxruntime.SessionOptions(), onnxruntime.GraphOptimizationLevel
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED if optimize else levels.ORT_DISABLE_ALL
        options.enable_mem_reuse = False  # It trusts inferred shapes, which are wrong for some attributes.
        for setting in settings:
            options.add_session_config_entry(f"session.{setting}", "1")
        return onnxruntime.InferenceSession(model, options)

    # Unsigned times signed bytes saturate on some processors without the second setting. Signed models reject it.
    try:
        session = load("qdqisint8allowed", "x64quantprecision")
    except onnxruntime.capi.onnxruntime_pybind11_state.NotImplemented:
        session = load("qdqisint8allowed")
    return {output.name: array for output, array in zip(session.get_outputs(), session.run(None, feeds), strict=True)}


def assert_close(got, expected, tolerance=0.0, name=""):
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape), name
    if expected.dtype.kind == "f":
        np.testing.assert_allclose(got, expected, rtol=tolerance, atol=tolerance, err_msg=name)
    elif tolerance < 1:
        np.testing.assert_array_equal(got, expected, err_msg=name)
    else:
        np.testing.assert_allclose(got.astype(np.int64), expected.astype(np.int64), atol=tolerance, err_msg=name)


def on_host(report):
    return [op.name for op in report.ops if op.placement == "host"]
