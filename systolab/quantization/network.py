"""A float model's graph, indexed for queries and edits."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import onnx
from onnx import NodeProto, helper, numpy_helper

from systolab.quantization.session import Sample, Session
from systolab.signature import Array

_READ_ONLY_SHAPES = ("Shape", "Size")


class Network:
    """Shapes and types come from a run on one sample. The model itself keeps its symbolic sizes."""

    def __init__(self, model: onnx.ModelProto, sample: Sample) -> None:
        graph = model.graph
        self._shell = onnx.ModelProto(
            ir_version=model.ir_version,
            opset_import=[o for o in model.opset_import if o.domain in {"", *(node.domain for node in graph.node)}],
            metadata_props=model.metadata_props,
            graph=onnx.GraphProto(name=graph.name or "graph", input=graph.input, output=graph.output),
        )
        self.nodes = [_copy(node) for node in graph.node]
        self.inputs = [info.name for info in graph.input]
        self.outputs = [info.name for info in graph.output]
        self.constants: dict[str, Array] = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}

        values = {**sample, **Session(model, [name for node in self.nodes for name in node.output if name]).run(sample)}
        self.shapes = {name: value.shape for name, value in (values | self.constants).items()}
        self.floats = {name for name, value in (values | self.constants).items() if value.dtype == np.float32}
        self.varying = set(self.inputs)
        """The tensors that depend on the inputs' values, and not only on their sizes."""
        for node in self.nodes:
            if node.op_type not in _READ_ONLY_SHAPES and not self.varying.isdisjoint(reads(node)):
                self.varying.update(filter(None, node.output))
        self.derived = {name: value for name, value in values.items() if name not in self.varying}
        """The tensors that are computed from constants and sizes, with their values for the sample."""
        self.index()

    def index(self) -> None:
        """Call this after each edit of the nodes."""
        self.producers = {name: node for node in self.nodes for name in node.output}
        self.readers: dict[str, list[NodeProto]] = defaultdict(list)
        """The nodes that read each tensor's values."""
        for node in self.nodes:
            for name in dict.fromkeys(reads(node) if node.op_type not in _READ_ONLY_SHAPES else ()):
                self.readers[name].append(node)

    def only_reader(self, tensor: str) -> NodeProto | None:
        readers = self.readers[tensor]
        return readers[0] if len(readers) == 1 and tensor not in self.outputs else None

    def made_by(self, tensor: str, *operators: str) -> NodeProto | None:
        node = self.producers.get(tensor)
        return node if node and operator(node) in operators else None

    def fixed(self, tensor: str) -> Array | None:
        """The value of a tensor that does not depend on the inputs' values."""
        return self.constants.get(tensor, self.derived.get(tensor))

    def is_scalar(self, tensor: str) -> bool:
        return tensor not in self.varying and math.prod(self.shapes.get(tensor, (0,))) == 1

    def fresh(self, stem: str, like: str | None = None) -> str:
        """An unused name for a float tensor. If `like` is given, the tensor is of the same kind as that one."""
        name = stem
        while name in self.shapes or name in self.producers:
            name += "_"
        self.shapes[name] = self.shapes[like] if like else ()
        self.floats.add(name)
        if like in self.varying:
            self.varying.add(name)
        return name

    def add_constant(self, stem: str, value: Array) -> str:
        name = self.fresh(stem)
        self.constants[name], self.shapes[name] = value.astype(np.float32, copy=False), value.shape
        return name

    def replace(self, old: NodeProto, new: Sequence[NodeProto]) -> None:
        position = next(i for i, node in enumerate(self.nodes) if node is old)
        self.nodes[position : position + 1] = new
        self.index()

    def bypass(self, node: NodeProto, source: str) -> None:
        """Remove a node, and let the producer of `source` give its result. Only shapes may be read from `source`."""
        for other in self.nodes:
            if other is not node:
                other.input[:] = [node.output[0] if name == source else name for name in other.input]
                other.output[:] = [node.output[0] if name == source else name for name in other.output]
        self.replace(node, [])

    def drop_unused(self) -> None:
        needed, kept = set(self.outputs), []
        for node in reversed(self.nodes):
            if not needed.isdisjoint(node.output):
                needed.update(reads(node))
                kept.append(node)
        self.nodes = kept[::-1]
        self.index()

    def model(self, changed: Mapping[str, Array] | None = None) -> onnx.ModelProto:
        constants = {**self.constants, **(changed or {})}
        model = onnx.ModelProto()
        model.CopyFrom(self._shell)
        graph, used = model.graph, {*self.outputs, *(name for node in self.nodes for name in reads(node))}
        graph.node.extend(self.nodes)
        graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in constants.items() if name in used)
        inner = (name for name in self.producers if name in self.floats and name not in self.outputs)
        graph.value_info.extend(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in inner)
        return model


def operator(node: NodeProto) -> str:
    return node.op_type if node.domain in ("", "ai.onnx") else f"{node.domain}.{node.op_type}"


def label(node: NodeProto) -> str:
    """The name of the node's row in a report."""
    return node.name or node.output[0]


def integer_attribute(node: NodeProto, name: str, default: int) -> int:
    return next((attribute.i for attribute in node.attribute if attribute.name == name), default)


def float_attribute(node: NodeProto, name: str, default: float) -> float:
    return next((attribute.f for attribute in node.attribute if attribute.name == name), default)


def text_attribute(node: NodeProto, name: str, default: bytes) -> bytes:
    return next((attribute.s for attribute in node.attribute if attribute.name == name), default)


def other_operand(node: NodeProto, tensor: str) -> str:
    return str(node.input[1] if node.input[0] == tensor else node.input[0])


def _copy(node: NodeProto) -> NodeProto:
    """A node that does not keep its whole model in memory."""
    copy = NodeProto()
    copy.CopyFrom(node)
    return copy


def reads(node: NodeProto) -> Iterator[str]:
    """The node's inputs, and the names that its subgraphs use."""
    yield from filter(None, node.input)
    for attribute in node.attribute:
        for graph in (attribute.g, *attribute.graphs):
            yield from (name for inner in graph.node for name in reads(inner))
            yield from (info.name for info in graph.output)
