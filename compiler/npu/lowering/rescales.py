"""A `standalone.rescale` that no layer before it has taken, as a layer of its own.

Bytes pass through the array. Values of 32 bits cannot, so they enter the output stage as a bias for each pixel.
"""

from dataclasses import replace
from itertools import groupby
from math import prod

import numpy as np

from systolab.compiler.dialect.fixed_point import Rescale
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import tensor_constant
from systolab.compiler.ir.query import shaped_type
from systolab.compiler.npu.layer import Axis, Layer, Operand
from systolab.compiler.npu.lowering.epilogue import Epilogue
from systolab.compiler.npu.lowering.layers import emit_layer, row_length
from systolab.isa.machine import Kind, Unit
from systolab.target.npu import NpuTarget


def why_on_host(op: Rescale, target: NpuTarget) -> str | None:
    if Unit.FIXED_POINT not in target.units and (op.left_shift or op.scaling.left_shift != 0):
        return "this npu has no fixed-point unit"
    wide = op.addend if op.takes_bytes else op.input
    innermost = [axis for axis, length in enumerate(op.shape) if length > 1][-1:]
    if wide is not None and any(shaped_type(wide).shape[axis] == 1 for axis in innermost):
        return "the npu cannot repeat a value of 32 bits along the last axis"
    return None


def emit_rescale(op: Rescale, epilogue: Epilogue) -> ir.Value:
    """The result of the epilogue's last operation. The epilogue starts with the steps of `op` itself."""
    tensors = {"input": op.input} if op.takes_bytes else {"bias": op.input}
    tensors |= {} if op.addend is None else {"bias": op.addend}
    shapes = {name: shaped_type(value).shape for name, value in tensors.items()} | {"output": list(op.shape)}
    if epilogue.scaling:
        tensors |= epilogue.per_channel()
        shapes |= {name: [*[1] * (len(op.shape) - 1), op.shape[-1]] for name in ("scales", "residual")}
    elif epilogue.residual is not None:
        tensors["residual"], shapes["residual"] = epilogue.residual, list(epilogue.residual_shape or op.shape)
    (*repeats, rows, columns), varies = _runs(op.shape, shapes)

    def operand(name: str) -> Operand:
        stride, strides = {"bias": 4, "scales": 4, "output": epilogue.element_bytes}.get(name, 1), []
        for length, steps in zip((columns, rows, *repeats[::-1]), varies[name][::-1], strict=True):
            strides.append(stride if steps else 0)
            stride *= length if steps else 1
        return Operand(0, n=strides[0], y=strides[1], repeats=tuple(strides[:1:-1]))

    operands = {name: operand(name) for name in shapes}
    shared: Operand = Operand(0, n=1, repeats=(0,) * len(repeats))
    if epilogue.table is not None:
        tensors["residual"], operands["residual"] = tensor_constant(epilogue.table), shared
    if not op.takes_bytes:
        tensors["input"], operands["input"] = tensor_constant(np.zeros(columns, np.int8)), shared
    layer = Layer(Kind.SUM, Axis(rows, rows), columns, operands["input"], operands["output"], repeats=tuple(repeats))
    layer = replace(layer, bias=operands.get("bias"), scales=operands.get("scales"), residual=operands.get("residual"))
    layer = replace(layer, steps=epilogue.steps, input_unsigned=op.unsigned, input_zero=op.zero_point)
    if columns > 1 and not operands["input"].n:  # A product with a row of ones copies a byte to every column.
        tensors["weights"] = tensor_constant(np.ones(columns, np.int8))
        layer = replace(layer, kind=Kind.DENSE, weights=shared)
    return emit_layer(layer, tensors, shaped_type(epilogue.ops[-1].result).shape if epilogue.ops else op.shape)


def _runs(shape: tuple[int, ...], shapes: dict[str, list[int]]) -> tuple[list[int], dict[str, list[bool]]]:
    """Merge the axes along which the same operands vary, into two or more: their lengths, and who varies along each."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    groups = groupby(axes, lambda axis: tuple(own[axis] > 1 for own in shapes.values()))
    runs = [(prod(shape[axis] for axis in group), pattern) for pattern, group in groups]
    if len(runs) < 2:
        count, pattern = runs[0] if runs else (1, (True,) * len(shapes))
        columns = count if "scales" in shapes else row_length(shape)
        runs = [(count // columns, pattern), (columns, pattern)]
    return [length for length, _ in runs], {name: [run[1][i] for run in runs] for i, name in enumerate(shapes)}
