"""The operators that torch-mlir lowers. Each is a call at first, and all are lowered and inlined at the end."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from onnx import helper, numpy_helper

from systolab.compiler.frontends.onnx.emit.elementwise import cast_to
from systolab.compiler.frontends.onnx.emit.layout import inverse
from systolab.compiler.frontends.onnx.emit.tensors import Tensor, common_order
from systolab.compiler.frontends.onnx.graph.nodes import Node, TensorType, Value
from systolab.compiler.frontends.onnx.graph.refusals import Refusals
from systolab.compiler.frontends.onnx.graph.schemas import schema_of, to_proto, type_proto
from systolab.compiler.frontends.onnx.support import ELEMENTWISE, WIDENED, parameters_of
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.constants import type_of
from systolab.compiler.ir.query import body, expect, find, replace_op, terminator
from systolab.signature import DType


@dataclass(frozen=True)
class TorchMlirCalls:
    calls: dict[bytes, list[tuple[Node, ir.OpView]]] = field(default_factory=dict)
    """The calls to each distinct one-node model. Each model is lowered once, however many layers repeat it."""

    def call(self, node: Node, inputs: Sequence[Tensor | None]) -> list[Tensor]:
        tensors = [tensor and cast_to(tensor, _widened(tensor.dtype)) for tensor in inputs]
        results = [TensorType(_widened(kind.dtype), kind.shape) for kind in node.results]
        order = None
        if node.op in ELEMENTWISE:
            order = common_order([tensor for tensor in tensors if tensor], len(node.shape))
            tensors = [t.with_rank(len(order)).transposed(order) if t and t.rank else t for t in tensors]
            results = [replace(kind, shape=tuple(kind.shape[axis] for axis in order)) for kind in results]

        fixed = {i for i in parameters_of(node) if (tensor := tensors[i]) and tensor.data is not None}
        arguments = [tensor.value() for i, tensor in enumerate(tensors) if tensor and i not in fixed]
        op = func.CallOp([build.tensor_type(kind.shape, type_of(kind.dtype)) for kind in results], "pending", arguments)
        values = [Value(t.dtype, t.shape, t.data if i in fixed else None) if t else None for i, t in enumerate(tensors)]
        model = _model(replace(node, inputs=tuple(values), results=tuple(results)))
        self.calls.setdefault(model, []).append((node, op))

        outputs = [Tensor.of(value, kind.dtype) for value, kind in zip(op.results, results, strict=True)]
        outputs = [tensor.transposed(inverse(order)) if order else tensor for tensor in outputs]
        return [cast_to(tensor, kind.dtype) for tensor, kind in zip(outputs, node.results, strict=True)]

    def inline_all(self, refusals: Refusals) -> None:
        if not self.calls:
            return
        from systolab.compiler.frontends.onnx.emit.torch_lowering import lower_models  # Slow to load.

        for uses, lowered in zip(self.calls.values(), lower_models(list(self.calls)), strict=True):
            module = ir.Module.parse(lowered) if isinstance(lowered, str) else None
            cause = None if isinstance(lowered, str) else f"torch-mlir: {lowered.cause}"
            for node, call in uses:
                if module is None or not _inline(module, call):
                    types = " and ".join(dict.fromkeys(value.dtype.name for value in node.operands))
                    refusals.add(node.source, node.op, f"on {types} with these shapes and attributes", cause)


def _widened(dtype: DType) -> DType:
    return np.dtype(WIDENED.get(dtype.name, dtype))


def _model(node: Node) -> bytes:
    schema = schema_of(node.op, node.opset)
    assert schema is not None
    proto = to_proto(node, schema)
    named = [(name, value) for name, value in zip(proto.input, node.inputs, strict=True) if value is not None]
    outputs = zip(filter(None, proto.output), node.results, strict=True)
    graph = helper.make_graph(
        [proto],
        "operator",
        [helper.make_value_info(name, type_proto(value)) for name, value in named if value.data is None],
        [helper.make_value_info(name, type_proto(kind)) for name, kind in outputs],
        [numpy_helper.from_array(value.data, name) for name, value in named if value.data is not None],
    )
    return bytes(helper.make_model(graph, opset_imports=[helper.make_opsetid("", node.opset)]).SerializeToString())


def _inline(module: ir.Module, call: ir.OpView) -> bool:
    """Put the body of the module's one function in the call's place, all of it at the call's location."""
    (original,) = module.body.operations
    kind = expect(original, func.FuncOp).type
    if list(kind.inputs) != [value.type for value in call.operands] or list(kind.results) != list(call.results.types):
        return False
    function = original.operation.clone(ip=ir.InsertionPoint(module.body))
    for op in find(function, lambda _: True):
        op.operation.location = call.location
    block = body(function)
    for argument, value in zip(block.arguments, call.operands, strict=True):
        argument.replace_all_uses_with(value)
    for op in list(block.operations)[:-1]:
        op.move_before(call)
    replace_op(call, *terminator(block).operands)
    function.erase()
    return True
