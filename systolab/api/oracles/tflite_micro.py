"""TFLite Micro as an oracle. Integers must be equal, but for a step wherever a softmax comes last."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from systolab.api.oracles.base import Expected
from systolab.arrays import Arrays
from systolab.compiler.frontends.tflite.model import Model, Tensor
from systolab.errors import InputError

PACKAGE = "tflite_micro"
SUFFIX = ".tflite"

_SPARE_BYTES = 1 << 20
_STEPS_AFTER_SOFTMAX = 8
"""Arithmetic on a softmax's result can widen its one step."""
_KEEPING_STEPS = ("CONCATENATION", "DEQUANTIZE", "EXPAND_DIMS", "QUANTIZE", "RESHAPE", "SQUEEZE", "TRANSPOSE")


def run(model: Path, inputs: Arrays) -> Mapping[str, Expected]:
    """Our own reader supplies only the names of the inputs and outputs, and the tolerances."""
    from tflite_micro.python.tflite_micro import runtime

    from systolab.compiler.frontends.tflite.reading import read_model

    graph = read_model(model)
    nothing = f"{model}: error: tflite-micro cannot run it, so there is nothing to compare"
    tensors = [*graph.inputs.values(), *(tensor for operator in graph.operators for tensor in operator.outputs)]
    for name, tensor in graph.inputs.items():
        if inputs[name].shape != tensor.shape:
            raise InputError(f"{nothing}: it takes '{name}' only in the shape {list(tensor.shape)}")
    if any(t and t.dtype == np.uint8 for op in graph.operators if "QUANTIZE" not in op.name for t in op.inputs):
        raise InputError(f"{nothing}: it has no kernels for uint8")
    # Room for every tensor at once, and for the sums and the copies that kernels keep beside them.
    arena = sum(8 * int(np.prod(tensor.shape)) for tensor in tensors) + 4 * model.stat().st_size + _SPARE_BYTES
    try:
        interpreter = runtime.Interpreter.from_file(str(model), arena_size=arena)
        for position, name in enumerate(graph.inputs):
            interpreter.set_input(np.array(inputs[name], order="C"), position)
        interpreter.invoke()
        values = [np.array(interpreter.get_output(position)) for position in range(len(graph.outputs))]
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{nothing}: {error}") from None
    allowed, steps = _allowed_steps(graph), _steps(graph)
    return {
        name: Expected(array, 1.0 if array.dtype.kind in "biu" else steps.get(tensor), allowed.get(tensor, 0))
        for (name, tensor), array in zip(graph.outputs.items(), values, strict=True)
    }


def _allowed_steps(graph: Model) -> dict[Tensor, int]:
    allowed: dict[Tensor, int] = {}
    for operator in graph.operators:
        steps = max((allowed.get(tensor, 0) for tensor in operator.inputs if tensor), default=0)
        if steps and operator.name not in _KEEPING_STEPS:
            steps = _STEPS_AFTER_SOFTMAX
        elif operator.name == "SOFTMAX" and operator.outputs[0].dtype.kind != "f":
            steps = 1
        allowed |= dict.fromkeys(operator.outputs, steps)
    return allowed


def _steps(graph: Model) -> dict[Tensor, float]:
    """The scale of each tensor of floats that is dequantized."""
    pairs = ((op.inputs[0], op.outputs[0]) for op in graph.operators if op.name == "DEQUANTIZE")
    return {floats: float(given.scales[0]) for given, floats in pairs if given and given.scales.size}
