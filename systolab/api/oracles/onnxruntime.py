"""ONNX Runtime as an oracle. docs/cli.md gives the steps by which a run may differ from it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import inliner, numpy_helper

from systolab.api.oracles.base import Expected
from systolab.arrays import Array, Arrays
from systolab.errors import InputError

PACKAGE = "onnxruntime"
SUFFIX = ".onnx"

_MOST_STEPS = 8
_EXACT = ("QLinearConv", "QLinearMatMul", "QGemm")
"""Operators that round exactly as ours do, if their operands are the same."""
_QUANTIZING = ("QuantizeLinear", "DynamicQuantize", "QLinear", "QGemm", "QAttention")
"""How the names of the operators that round to integers begin."""
_MOVING = ("Flatten", "Identity", "Reshape", "Squeeze", "Transpose", "Unsqueeze")


def run(model: Path, inputs: Arrays) -> Mapping[str, Expected]:
    try:
        session = _session(model)
        values = session.run(None, dict(inputs))
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise InputError(
            f"{model}: error: onnxruntime cannot run it, so there is nothing to compare: {error}"
        ) from None
    loaded = onnx.load(model, load_external_data=False)
    graph = (inliner.inline_local_functions(loaded) if loaded.functions else loaded).graph
    roundings = _roundings(graph)
    expected = {}
    for output, array in zip(session.get_outputs(), values, strict=True):
        allowed = min(roundings.get(output.name, 0), _MOST_STEPS)
        step = 1.0 if array.dtype.kind in "biu" else _scale(graph, output.name, array.ndim, model)
        if step is None and allowed:  # Floats that are computed from quantized values inherit their differences.
            finite = array[np.isfinite(array)].astype(np.float64)
            step = float(finite.max(initial=0) - finite.min(initial=0)) / 255 or None
        expected[output.name] = Expected(array, step, allowed)
    return expected


def _session(model: Path) -> Any:
    import onnxruntime
    from onnxruntime.capi import onnxruntime_pybind11_state as errors

    def load(*settings: str) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        # This level turns QDQ groups into integer kernels. The next would choose layouts by the processor.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        for setting in settings:
            options.add_session_config_entry(f"session.{setting}", "1")
        return onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])

    # Without the first setting signed QDQ models run in floats. Without the second, sums saturate on a processor
    # that lacks VNNI; but it turns weights unsigned, which fails for signed activations and some shared constants.
    try:
        return load("qdqisint8allowed", "x64quantprecision")
    except (errors.NotImplemented, errors.Fail):
        return load("qdqisint8allowed")


def _roundings(graph: onnx.GraphProto) -> dict[str, int]:
    """For each tensor that depends on an input, the most roundings on a path to it, from the first that may differ."""
    given = {each.name for each in graph.input} - {each.name for each in graph.initializer}
    counts = dict.fromkeys(given, 0)
    for node in graph.node:
        if before := [counts[name] for name in node.input if name in counts]:
            converts_an_input = node.op_type.endswith("QuantizeLinear") and node.input[0] in given
            is_exact = max(before) == 0 and (node.op_type in _EXACT or converts_an_input)
            count = max(before) + (node.op_type.startswith(_QUANTIZING) and not is_exact)
            counts |= dict.fromkeys(filter(None, node.output), count)
    return counts


def _scale(graph: onnx.GraphProto, output: str, rank: int, model: Path) -> Array | None:
    """The constant scale of the `DequantizeLinear` that gives `output`, if one does."""
    producers = {name: node for node in graph.node for name in node.output}
    node = last = producers.get(output)
    while node is not None and node.op_type in _MOVING:
        node = producers.get(node.input[0])
    if node is None or node.op_type != "DequantizeLinear":
        return None
    constants = {tensor.name: tensor for tensor in graph.initializer}
    for each in graph.node:
        if each.op_type == "Constant" and each.attribute[0].name == "value":
            constants[each.output[0]] = each.attribute[0].t
    attributes = {attribute.name: attribute.i for attribute in node.attribute}
    if node.input[1] not in constants or attributes.get("block_size"):
        return None
    scale: Array = np.abs(numpy_helper.to_array(constants[node.input[1]], str(model.parent)).astype(np.float64))
    if scale.size == 1:
        return scale.reshape(())
    trailing_axes = rank - 1 - attributes.get("axis", 1) % max(rank, 1)
    return scale.reshape(-1, *[1] * trailing_axes) if node is last else None
