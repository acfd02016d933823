"""From a model's file to a module and its signature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import onnx

from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.frontends.onnx import support
from systolab.compiler.frontends.onnx.emit.function import ENTRY, emit_module
from systolab.compiler.frontends.onnx.emit.origins import is_layer
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Own, Value, needed_nodes, printable
from systolab.compiler.frontends.onnx.graph.protos import function_key, opsets_of, qualified, source_of
from systolab.compiler.frontends.onnx.graph.reading import read_model
from systolab.compiler.frontends.onnx.graph.refusals import Refusals
from systolab.compiler.frontends.onnx.graph.walk import Scope, Walk
from systolab.compiler.frontends.onnx.ports import input_values, port_name, true_inputs, unsupported_input
from systolab.compiler.frontends.onnx.rules import RULES
from systolab.errors import InputError
from systolab.signature import Port, Signature

_FLOAT_MODEL = (
    "This model computes in floats, so all of it runs on the host. To use the accelerator, quantize it to int8: "
    "`systolab quantize MODEL.onnx -i SAMPLE.npz -o INT8.onnx`; docs/quantize.md explains it."
)
_DYNAMIC_MODEL = (
    "This model finds its scales as it runs, so the host computes in floats between its layers. To keep that work on "
    "the npu, quantize the float model with `systolab quantize`; docs/quantize.md explains it."
)


@dataclass(frozen=True)
class Graph:
    inputs: Mapping[str, Value]
    nodes: Sequence[Node]
    """The nodes that must run, in order."""
    outputs: Mapping[str, Value]


def import_model(path: Path, request: Request) -> Imported:
    return import_graph(read_graph(path, request), path, request, Refusals(), _FLOAT_MODEL)


def import_graph(graph: Graph, path: Path, request: Request, refusals: Refusals, float_notice: str) -> Imported:
    """The TFLite frontend ends here too. `float_notice` is shown if no layer of the model is quantized."""
    outputs = {**(_layer_results(graph) if request.expose_layers else {}), **graph.outputs}
    emitted = emit_module(graph.inputs, graph.nodes, list(outputs.values()), refusals, request.byte_io)
    refusals.raise_any(path)
    named = zip([*graph.inputs.items(), *outputs.items()], emitted.conversions, strict=True)
    ports = tuple(Port(name, value.dtype, value.shape, conversion=conversion) for (name, value), conversion in named)
    signature = Signature(ENTRY, ports[: len(graph.inputs)], ports[len(graph.inputs) :])
    multiplies = any(node.op in ("Conv", "ConvTranspose", "MatMul") for node in graph.nodes)
    is_float_model = multiplies and not any(map(is_layer, graph.nodes))
    is_dynamic = any(node.op == Own.RANGE for node in graph.nodes) and any(map(is_layer, graph.nodes))
    notices = (float_notice,) if is_float_model else (_DYNAMIC_MODEL,) if is_dynamic else ()
    return Imported(emitted.module, signature, notices)


def read_graph(path: Path, request: Request) -> Graph:
    """The model after all rules. Every refusal but torch-mlir's own comes from here."""
    try:
        return _graph_of(read_model(path), path, request)
    except Invalid as error:
        raise InputError(f"{path}: {error}") from None


def _graph_of(model: onnx.ModelProto, path: Path, request: Request) -> Graph:
    opsets, newest = opsets_of(model.opset_import), onnx.defs.onnx_opset_version()
    if not 0 <= opsets.get("", 0) <= newest:
        raise Invalid(f"it uses opset {opsets['']}, and the newest that the installed `onnx` knows is {newest}")
    refusals, builder = Refusals(), Builder(RULES, lone_softmax_in_floats=True)
    refused = _refused_inputs(model.graph, refusals)
    inputs = input_values([info for info in true_inputs(model.graph) if info.name not in refused], request)
    functions = {function_key(f.domain, f.name, f.overload): f for f in model.functions}
    walk = Walk(path, functions, builder, support.is_lowered_by_torch_mlir, refusals)
    values = walk.model(model.graph, Scope({**refused, **inputs}, opsets))

    outputs = {port_name(info): value for info, value in zip(model.graph.output, values, strict=True) if value}
    # What a refused node would have needed is not known, so then every node counts. Otherwise only needed ones do.
    is_whole = None not in values and not refused
    nodes = needed_nodes(builder.nodes, outputs.values()) if is_whole else builder.nodes
    refusals = Refusals() if is_whole else refusals
    for node in nodes:
        if (condition := support.objection(node)) is not None:
            refusals.add(node.source, node.op, condition)
    refusals.raise_any(path)
    for name, value in outputs.items():
        if value.dtype.name not in support.DTYPES:
            raise Invalid(f"its output '{printable(name)}' holds {value.dtype.name}, which is not supported")
    return Graph(inputs, nodes, outputs)


def _refused_inputs(graph: onnx.GraphProto, refusals: Refusals) -> dict[str, Value | None]:
    """An input of a type that is not supported counts against the operators that take it."""
    kinds = {info.name: kind for info in true_inputs(graph) if (kind := unsupported_input(info))}
    for node in graph.node:
        for kind in (kinds[name] for name in node.input if name in kinds):
            refusals.add(source_of(node), qualified(node.domain, node.op_type), f"on {kind}")
    for name, kind in kinds.items():
        if not refusals.nodes:
            raise Invalid(f"its input '{printable(name)}' takes {kind}, which is not supported")
    return dict.fromkeys(kinds)


def _layer_results(graph: Graph) -> dict[str, Value]:
    """The last value of each layer, under the layer's name."""
    inner = {node[0].node for node in graph.nodes if node.op == Own.REQUANTIZE}
    rescales = [node for node in graph.nodes if node.op == Own.FIXED_RESCALE]
    last = {node.source: node for node in rescales}
    inner |= {node for node in graph.nodes if last.get(node.source, node) is not node}
    results: dict[str, Value] = {}
    for node in graph.nodes:
        if is_layer(node) and node not in inner:
            name = node.source.name
            while name in graph.outputs or name in results:
                name += " "
            results[name] = Value(node.results[0].dtype, node.shape, node=node)
    return results
