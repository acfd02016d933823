"""From a TFLite file to the graph that the ONNX frontend emits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import onnx

from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.frontends.onnx import support
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Source, Unsupported, Value, constant, needed_nodes
from systolab.compiler.frontends.onnx.graph.refusals import Refusals
from systolab.compiler.frontends.onnx.importer import Graph, import_graph
from systolab.compiler.frontends.onnx.ports import input_values
from systolab.compiler.frontends.onnx.rules import RULES
from systolab.compiler.frontends.tflite.call import Call
from systolab.compiler.frontends.tflite.model import Model, Operator, Tensor
from systolab.compiler.frontends.tflite.operators import OPERATORS
from systolab.compiler.frontends.tflite.reading import read_model
from systolab.errors import InputError

_FLOAT_MODEL = (
    "This model computes in floats, so all of it runs on the host. To use the accelerator, convert it with full "
    "integer quantization; docs/tflite.md says more."
)
_ADVICE = "docs/tflite.md lists the operators and types that are supported."


def import_model(path: Path, request: Request) -> Imported:
    model, refusals = read_model(path), Refusals(usual_advice=_ADVICE)
    try:
        graph = _graph_of(model, request, refusals)
    except Invalid as error:
        raise InputError(f"{path}: {error}") from None
    refusals.raise_any(path)
    return import_graph(graph, path, request, refusals, _FLOAT_MODEL)


def _graph_of(model: Model, request: Request, refusals: Refusals) -> Graph:
    """The graph is of use only if nothing was added to `refusals`."""
    builder, inputs = Builder(RULES), _inputs(model.inputs, request)
    values: dict[Tensor, Value | None] = {tensor: inputs[name] for name, tensor in model.inputs.items()}
    is_resized = any(inputs[name].shape != tensor.shape for name, tensor in model.inputs.items())

    def value_of(tensor: Tensor) -> Value | None:
        """None for the result of an operator that was refused."""
        if tensor in values:
            return values[tensor]
        if tensor.data is None:
            raise Invalid(f"no earlier operator computes the tensor '{tensor.name}'")
        return constant(tensor.data)

    for operator, source in zip(model.operators, _sources(model.operators), strict=True):
        results: Sequence[Value | None] = [None] * len(operator.outputs)
        try:
            if operator.name not in OPERATORS:
                raise Unsupported("")
            if objection := next((t.objection for t in (*operator.inputs, *operator.outputs) if t and t.objection), ""):
                raise Unsupported(objection)
            operands = [value_of(tensor) if tensor else None for tensor in operator.inputs]
            if operands.count(None) == operator.inputs.count(None):
                results = _translated(Call(builder.at(source), operator, operands), is_resized)
        except Unsupported as error:
            refusals.add(source, operator.name, str(error))
        except Invalid as error:
            raise Invalid(f"{source.op_type} node '{source.name}' is invalid: {error}") from None
        values.update(zip(operator.outputs, results, strict=True))

    for name, tensor in {**model.inputs, **model.outputs}.items():
        if tensor.objection and not refusals.nodes:
            raise Invalid(f"'{name}' cannot be an input or an output: there is no support for work {tensor.objection}")
    outputs = {
        name: value for name, tensor in model.outputs.items() if not refusals.nodes and (value := value_of(tensor))
    }
    nodes = needed_nodes(builder.nodes, outputs.values())
    for node in nodes:
        if (condition := support.objection(node)) is not None:
            refusals.add(node.source, node.source.op_type, condition)
    return Graph(inputs, nodes, outputs)


def _translated(call: Call, is_resized: bool) -> Sequence[Value]:
    """The operator's results, which must have the types that the file declares for them."""
    outputs = call.operator.outputs
    try:
        made = OPERATORS[call.operator.name](call)
    except MemoryError:
        raise Unsupported("with sizes that the compiler has no memory for") from None
    except (IndexError, OverflowError, TypeError, ValueError, ZeroDivisionError) as error:
        raise Invalid(f"its options and the shapes of its tensors do not fit together ({error})") from error
    results = [made] if isinstance(made, Value) else made
    if len(results) != len(outputs):
        raise Invalid(f"it names {len(outputs)} outputs, but has {len(results)}")
    return [_as_declared(call, value, tensor, is_resized) for value, tensor in zip(results, outputs, strict=True)]


def _as_declared(call: Call, value: Value, tensor: Tensor, is_resized: bool) -> Value:
    """Converters have differed on axes of length 1, and on the rank of a fully connected layer. The file decides."""
    shape = tensor.shape if tensor.shape and not tensor.open_axes and not is_resized else value.shape
    is_alike = [n for n in shape if n != 1] == [n for n in value.shape if n != 1]
    is_regrouped = call.operator.name == "FULLY_CONNECTED" and math.prod(shape) == value.size
    if value.dtype != tensor.dtype or not (is_alike or is_regrouped):
        declared, computed = (f"{each.dtype.name}{list(each.shape)}" for each in (tensor, value))
        raise Invalid(f"its output is declared as {declared}, but its inputs give {computed}")
    return call.b.reshape(value, shape)


def _inputs(tensors: Mapping[str, Tensor], request: Request) -> dict[str, Value]:
    """An open axis is the symbolic size `INPUT.AXIS`. Unless it is given, it has the length that the file suggests."""
    declarations = []
    defaults: dict[str, int] = {}
    for name, tensor in tensors.items():
        sizes = [f"{name}.{axis}" if axis in tensor.open_axes else n for axis, n in enumerate(tensor.shape)]
        element = onnx.helper.np_dtype_to_tensor_dtype(tensor.dtype)
        declarations.append(onnx.helper.make_tensor_value_info(name, element, sizes))
        if name not in request.input_shapes and not request.example_inputs:
            defaults |= {size: n for size, n in zip(sizes, tensor.shape, strict=True) if isinstance(size, str)}
    return input_values(declarations, replace(request, sizes={**defaults, **request.sizes}))


def _sources(operators: Sequence[Operator]) -> list[Source]:
    """An operator has no name, so it takes its output's, which lists every layer that the converter fused into it."""
    sources, taken = [], set()
    for position, operator in enumerate(operators):
        name = operator.outputs[0].name.partition(";")[0] if operator.outputs else ""
        name = name if name and name not in taken else f"{name}#{position}"
        taken.add(name)
        sources.append(Source(operator.name, name))
    return sources
