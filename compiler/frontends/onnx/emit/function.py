"""Writes the graph as one MLIR function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from systolab.compiler.frontends.onnx.emit import contractions, elementwise, movement, quantized
from systolab.compiler.frontends.onnx.emit.origins import origins_of
from systolab.compiler.frontends.onnx.emit.tensors import Tensor
from systolab.compiler.frontends.onnx.emit.via_torch_mlir import TorchMlirCalls
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value, printable
from systolab.compiler.frontends.onnx.graph.refusals import Refusals
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.constants import type_of

ENTRY = "main"

_EMITTERS: Mapping[str, Callable[..., Tensor | list[Tensor]]] = {
    Own.RESHAPE: movement.reshape,
    Own.TRANSPOSE: movement.transpose,
    Own.GATHER: movement.gather,
    Own.INDICES: movement.checked_indices,
    Own.PAD: movement.pad,
    Own.CONCAT: movement.concat,
    Own.MAXIMUM: elementwise.extreme,
    Own.MINIMUM: elementwise.extreme,
    Own.LOG1P: elementwise.log1p,
    Own.CAST: elementwise.cast,
    Own.QUANTIZE: elementwise.quantize,
    Own.DEQUANTIZE: elementwise.dequantize,
    Own.RESCALE: elementwise.rescale,
    Own.RANGE: elementwise.value_range,
    Own.CONV: contractions.conv,
    Own.MATMUL: contractions.matmul,
    Own.REQUANTIZE: quantized.requantize,
    Own.FIXED_RESCALE: quantized.rescale,
    Own.ADD: quantized.add,
    Own.MAX_POOL: quantized.pool,
    Own.SUM_POOL: quantized.pool,
}


def emit_module(
    inputs: Mapping[str, Value], nodes: Sequence[Node], outputs: Sequence[Value], refusals: Refusals
) -> ir.Module:
    """The module is of use only if nothing was added to `refusals`."""
    module, via_torch_mlir = ir.Module.create(), TorchMlirCalls()
    argument_types, result_types = [
        [build.tensor_type(v.shape, type_of(v.dtype)) for v in values] for values in (inputs.values(), outputs)
    ]
    block = func.FuncOp(ENTRY, (argument_types, result_types), ip=ir.InsertionPoint(module.body)).add_entry_block()
    arguments = {
        value: replace(Tensor.of(argument, value.dtype), owner=ir.Location.name(printable(name)))
        for (name, value), argument in zip(inputs.items(), block.arguments, strict=True)
    }
    results: dict[Node, list[Tensor]] = {}

    def tensor(value: Value) -> Tensor:
        if value.data is not None:
            return Tensor.known(value.data)
        return arguments[value] if value.node is None else results[value.node][value.position]

    with ir.InsertionPoint(block):
        for node, origin in origins_of(nodes, outputs).items():
            with origin.location():
                if emitter := _EMITTERS.get(node.op):
                    made = emitter(node, *map(tensor, node.operands))
                else:
                    made = via_torch_mlir.call(node, [tensor(value) if value else None for value in node.inputs])
            listed = made if isinstance(made, list) else [made]
            results[node] = [replace(each, owner=each.owner or origin.place) for each in listed]
        func.ReturnOp([tensor(value).value() for value in outputs])
    via_torch_mlir.inline_all(refusals)
    return module
