"""The layers of elementwise operations that no layer before them can do on its way out.

One operand passes through the array as it is, and the other is the residual. Along an axis that an operand lacks, its
stride is 0.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from systolab.compiler.dialect.quantized import Centred, QuantizedAdd, QuantizedMul
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array, tensor_constant
from systolab.compiler.ir.query import bits, shaped_type
from systolab.compiler.npu.layer import Axis, Layer, Operand
from systolab.compiler.npu.lowering.broadcasts import Run, lacks_columns, runs_of
from systolab.compiler.npu.lowering.epilogue import Epilogue, float_bits
from systolab.compiler.npu.lowering.layers import emit_layer, row_length
from systolab.isa import steps as isa
from systolab.isa.machine import Kind

_FEW_PIXELS = 64
"""An axis that is shorter than this shares its commands with the axis before it."""


def in_order(add: QuantizedAdd) -> QuantizedAdd:
    """The same sum, with the operand that is best passed through the array as `a`."""

    def rank(tensor: ir.Value) -> tuple[bool, int]:
        shape = shaped_type(tensor).shape
        return lacks_columns(shape, add.shape), prod(shape)

    return replace(add, a=add.b, b=add.a) if rank(add.b.tensor) > rank(add.a.tensor) else add


def multiplying(mul: QuantizedMul) -> Epilogue:
    """The steps of a product, which start from `a` less its zero point."""
    steps = (
        isa.Requantize[int](scale=float_bits(mul.scale)),
        isa.Multiply[int](b_unsigned=mul.b.unsigned, b_zero=mul.b.zero_point, shift=mul.shift),
        isa.Narrow(zero=mul.clamp.zero_point, low=mul.clamp.low, high=mul.clamp.high),
    )
    return Epilogue(steps, residual=mul.b.tensor)


def emit_elementwise(
    tensor: ir.Value,
    unsigned: bool,
    epilogue: Epilogue,
    zero_point: int = 0,
    shape: Sequence[int] | None = None,
    *,
    addend: ir.Value | None = None,
    gate: Centred | None = None,
) -> ir.Value:
    """Bytes less their zero point, times `gate`, and taken through the epilogue with the i32 `addend` as their bias.

    All tensors have one rank, and broadcast to each other or to `shape`. A tensor of i32 cannot pass through the array,
    so it becomes the bias of a layer that sums zeros.
    """
    tensors = {"input" if bits(tensor) == 8 else "bias": tensor}
    extras = {"bias": addend, "weights": gate.tensor if gate else None, "residual": epilogue.residual}
    tensors |= {name: value for name, value in extras.items() if value is not None}
    if shape is None:
        shape = np.broadcast_shapes(*(shaped_type(value).shape for value in tensors.values()))
    if epilogue.residual is not None and not epilogue.residual_shape:
        tensors["residual"] = _with_columns(epilogue.residual, shape)
    shapes: dict[str, Sequence[int]] = {name: shaped_type(value).shape for name, value in tensors.items()}
    shapes |= {"residual": epilogue.residual_shape} if epilogue.residual_shape else {}
    for name, value in epilogue.per_channel().items():
        tensors[name], shapes[name] = value, (1,) * (len(shape) - 1) + (shape[-1],)

    *outer, y, x, n = _axes(shape, shapes)

    def operand(position: int, size: int) -> Operand:
        *repeats, along_y, along_x, along_n = (run.strides[position] * size for run in (*outer, y, x, n))
        return Operand(0, y=along_y, x=along_x, n=along_n, repeats=tuple(repeats))

    operands = {name: operand(position, bits(tensors[name]) // 8) for position, name in enumerate(shapes, 1)}
    kind, shared = Kind.DEPTHWISE if gate else Kind.SUM, Operand[int](0, n=1, repeats=(0,) * len(outer))
    if epilogue.table is not None:
        tensors["residual"], operands["residual"] = tensor_constant(epilogue.table), shared
    if "input" not in tensors:
        tensors["input"], operands["input"] = tensor_constant(np.zeros(n.length, np.int8)), shared
    elif lacks_columns(shapes["input"], shape):
        # A product with a row of ones gives each column a copy of the pixel's one byte.
        kind, tensors["weights"], operands["weights"] = Kind.DENSE, tensor_constant(np.ones(n.length, np.int8)), shared
    layer = Layer(
        kind,
        Axis(y.length, y.length),
        n.length,
        operands["input"],
        operand(0, epilogue.element_bytes),
        Axis(x.length, x.length),
        repeats=tuple(run.length for run in outer),
        weights=operands.get("weights"),
        input_unsigned=unsigned,
        weights_unsigned=gate.unsigned if gate else False,
        input_zero=zero_point,
        weight_zero=gate.zero_point if gate else 0,
        bias=operands.get("bias"),
        steps=epilogue.steps,
        scales=operands.get("scales"),
        residual=operands.get("residual"),
    )
    return emit_layer(layer, tensors, shaped_type(epilogue.ops[-1].result).shape if epilogue.ops else shape)


def _with_columns(residual: ir.Value, shape: Sequence[int]) -> ir.Value:
    """The output stage reads a byte for each column, so a residual that has one for all of them is spread first."""
    own = shaped_type(residual).shape
    if not lacks_columns(own, shape):
        return residual
    last = max(axis for axis, length in enumerate(shape) if length > 1)
    spread = [*own[:last], *shape[last:]]
    if (array := constant_array(residual)) is not None:
        return tensor_constant(np.broadcast_to(array, spread))
    return emit_elementwise(residual, False, Epilogue.passing_bytes(False), shape=spread)


def _axes(shape: Sequence[int], operands: Mapping[str, Sequence[int]]) -> list[Run]:
    """The layer's repeats, its two axes of pixels, and its columns. All pixels must share weights and scales."""
    *outer, last = runs = runs_of(shape, *operands.values())
    unit = Run(1, (0,) * len(last.strides))
    if not outer and all(last.strides) and "scales" not in operands:
        row = row_length(shape)
        return [Run(last.length // row, (row,) * len(last.strides)), unit, Run(row, last.strides)]
    if len(outer) > 1 and outer[-1].length < _FEW_PIXELS and "weights" not in operands:
        return runs
    return [*(outer or [unit]), unit, last]
