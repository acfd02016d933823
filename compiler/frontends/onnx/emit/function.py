"""Writes the graph as one MLIR function."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.frontends.onnx.emit import contractions, elementwise, ends, movement, quantized, rows
from systolab.compiler.frontends.onnx.emit.origins import origins_of
from systolab.compiler.frontends.onnx.emit.tensors import Tensor
from systolab.compiler.frontends.onnx.emit.via_torch_mlir import TorchMlirCalls
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Value, printable
from systolab.compiler.frontends.onnx.graph.refusals import Refusals
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.constants import type_of
from systolab.compiler.ir.query import expect, shaped_type
from systolab.signature import Conversion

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
    Own.WIDE_PRODUCT: quantized.wide_product,
    Own.ADD: quantized.add,
    Own.MUL: quantized.multiply,
    Own.LOOKUP: quantized.lookup,
    Own.SOFTMAX: rows.on_rows,
    Own.NORM: rows.on_rows,
    Own.WIDE_SUM: rows.wide_sum,
    Own.MAX_POOL: quantized.pool,
    Own.SUM_POOL: quantized.pool,
}


@dataclass(frozen=True)
class Emitted:
    module: ir.Module
    """It is of use only if nothing was added to the refusals."""
    conversions: Sequence[Conversion | None]
    """What the caller does for each input, and then for each output."""


def emit_module(
    inputs: Mapping[str, Value],
    nodes: Sequence[Node],
    outputs: Sequence[Value],
    refusals: Refusals,
    byte_io: bool = False,
) -> Emitted:
    users = ends.users_of(nodes, outputs)
    entries = [ends.input_end(value, users) if byte_io else None for value in inputs.values()]
    kinds = [
        (end.conversion.shape, np.dtype(end.conversion.dtype)) if end else (value.shape, value.dtype)
        for value, end in zip(inputs.values(), entries, strict=True)
    ]
    argument_types = [build.tensor_type(shape, type_of(dtype)) for shape, dtype in kinds]
    module, via_torch_mlir = ir.Module.create(), TorchMlirCalls()
    function = func.FuncOp(ENTRY, (argument_types, []), ip=ir.InsertionPoint(module.body))
    block = function.add_entry_block()

    arguments: dict[Value, Tensor] = {}
    results: dict[Node, list[Tensor]] = {}
    for (name, value), end, (_, dtype), argument in zip(inputs.items(), entries, kinds, block.arguments, strict=True):
        given = replace(Tensor.of(argument, dtype), owner=ir.Location.name(printable(name)))
        arguments[value] = given.channels_first() if end and end.channels_last else given
        results |= {node: [arguments[value]] for node in (end.nodes if end else ())}

    def tensor(value: Value) -> Tensor:
        if value.data is not None:
            return Tensor.known(value.data)
        return arguments[value] if value.node is None else results[value.node][value.position]

    def returned(value: Value) -> tuple[ir.Value, Conversion | None]:
        """Nodes that the caller does in its place have been emitted too, and are left without a use."""
        if byte_io and (end := ends.output_end(value)) and not set(end.nodes) & done_by_caller:
            source = tensor(end.source)
            buffer = source.value() if source.layout.is_row_major else expect(source.buffer, ir.Value)
            if conversion := end.conversion(source.layout, shaped_type(buffer).shape):
                return buffer, conversion
        return tensor(value).value(), None

    done_by_caller = set(results)
    with ir.InsertionPoint(block):
        for node, origin in origins_of([node for node in nodes if node not in done_by_caller], outputs).items():
            with origin.location():
                if emitter := _EMITTERS.get(node.op):
                    made = emitter(node, *map(tensor, node.operands))
                else:
                    made = via_torch_mlir.call(node, [tensor(value) if value else None for value in node.inputs])
            listed = made if isinstance(made, list) else [made]
            results[node] = [replace(each, owner=each.owner or origin.place) for each in listed]
        exits = list(map(returned, outputs))
        func.ReturnOp([value for value, _ in exits])
    kind = ir.FunctionType.get(argument_types, [value.type for value, _ in exits])
    function.attributes["function_type"] = ir.TypeAttr.get(kind)
    via_torch_mlir.inline_all(refusals)
    return Emitted(
        module, [*(end.conversion if end else None for end in entries), *(conversion for _, conversion in exits)]
    )
