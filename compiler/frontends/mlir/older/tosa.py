"""From TOSA 0.80, as LLVM 17 to 20 wrote it, to TOSA 1.0. Most attributes became constant operands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from systolab.compiler.frontends.passes.strip_quantized_types import stored_as
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.constants import array_of, dtype_of
from systolab.compiler.ir.query import (
    element_type,
    expect,
    integers_of,
    number_of,
    producer,
    shaped_type,
    static_shape,
    width_of,
)

_RENAMED = {"div": "intdiv", "int_div": "intdiv", "reduce_prod": "reduce_product"}
_MODES = {"nan_mode": "nan_mode", "rounding_mode": "rounding_mode", "mode": "resize_mode"}
_NOW_SHAPES = {
    "reshape": ("new_shape",),
    "resize": ("scale", "offset", "border"),
    "slice": ("start", "size"),
    "tile": ("multiples",),
}
_BROADCASTING = """add arithmetic_right_shift bitwise_and bitwise_or bitwise_xor equal greater greater_equal intdiv
    logical_and logical_left_shift logical_or logical_right_shift logical_xor maximum minimum mul pow select sub"""


@dataclass
class _Op:
    """An operation on its way from one form to the other."""

    name: str
    operands: list[ir.Value]
    attributes: dict[str, ir.Attribute]
    results: Sequence[ir.Type]

    def create(self) -> list[ir.Value]:
        return list(
            ir.Operation.create(f"tosa.{self.name}", list(self.results), self.operands, self.attributes).results
        )

    def take(self, key: str) -> float:
        """Remove a number from the attributes, where it was optional."""
        return number_of(self.attributes.pop(key)) if key in self.attributes else 0

    def add_zero_points(self, **kinds: ir.Type) -> None:
        self.operands += [_constant([self.take(key)], _element(kind)) for key, kind in kinds.items()]


def rebuild(
    name: str, operands: list[ir.Value], attributes: dict[str, ir.Attribute], results: Sequence[ir.Type]
) -> list[ir.Value]:
    name = name.removeprefix("tosa.")
    op = _Op(_RENAMED.get(name, name), operands, attributes, results)
    if op.name == "fully_connected":
        return [_fully_connected(op)]
    if op.name in _BROADCASTING.split():
        _equalize_ranks(op)
    _move_attributes_to_operands(op)
    _modernize_attributes(op)
    return op.create()


def _move_attributes_to_operands(op: _Op) -> None:
    kinds = [value.type for value in op.operands]
    match op.name, len(op.operands):
        case (("conv2d" | "conv3d" | "depthwise_conv2d" | "transpose_conv2d"), 3):
            op.add_zero_points(input_zp=kinds[0], weight_zp=kinds[1])
            op.attributes.setdefault("acc_type", ir.TypeAttr.get(_accumulator(_element(op.results[0]))))
            op.attributes.pop("out_shape", None)
        case "matmul", 2:
            op.add_zero_points(a_zp=kinds[0], b_zp=kinds[1])
        case (("avg_pool2d" | "negate"), 1):
            op.add_zero_points(**{"input1_zp" if "input1_zp" in op.attributes else "input_zp": kinds[0]})
            op.add_zero_points(output_zp=op.results[0])
        case "mul", 2:
            op.operands.append(_constant([op.take("shift")], build.integer(8)))
        case "rescale", 1:
            _rescale(op)
        case "pad", _:
            _pad(op)
        case "transpose", 2:
            op.attributes["perms"] = ir.DenseI32ArrayAttr.get(_numbers(op.operands.pop()))
        case name, 1 if name in _NOW_SHAPES:
            op.operands += [_shape(integers_of(op.attributes.pop(key))) for key in _NOW_SHAPES[name]]


def _modernize_attributes(op: _Op) -> None:
    attributes = op.attributes
    if op.name in ("const", "const_shape") and "value" in attributes:
        attributes["values"] = attributes.pop("value")
    if "axis" in attributes:
        attributes["axis"] = ir.IntegerAttr.get(build.integer(32), expect(attributes["axis"], ir.IntegerAttr).value)
    if "double_round" in attributes:
        attributes["rounding_mode"] = ir.StringAttr.get("DOUBLE_ROUND" if op.take("double_round") else "SINGLE_ROUND")
    for key, enum in _MODES.items():
        if isinstance(mode := attributes.get(key), ir.StringAttr):
            attributes[key] = ir.Attribute.parse(f"#tosa.{enum}<{mode.value}>")
    if "min_int" in attributes:
        kind = stored_as(element_type(op.operands[0]))
        for side in ("min", "max"):
            whole, real = op.take(f"{side}_int"), op.take(f"{side}_fp")
            if isinstance(kind, ir.FloatType):
                attributes[f"{side}_val"] = ir.FloatAttr.get(kind, real)
            else:
                limits = np.iinfo((dtype_of(kind) or np.dtype(np.int64)).name)
                attributes[f"{side}_val"] = ir.IntegerAttr.get(kind, int(min(max(whole, limits.min), limits.max)))


def _equalize_ranks(op: _Op) -> None:
    """Operands of lower rank used to broadcast as NumPy's do."""
    count = 3 if op.name == "select" else 2
    rank = max(len(static_shape(value)) for value in op.operands[:count])
    for i, value in enumerate(op.operands[:count]):
        if isinstance(value.type, ir.RankedTensorType) and value.type.rank < rank:
            op.operands[i] = _reshaped(value, [1] * (rank - value.type.rank) + list(static_shape(value)))


def _rescale(op: _Op) -> None:
    kinds = {"input": op.operands[0].type, "output": op.results[0]}
    multipliers, shifts = integers_of(op.attributes.pop("multiplier")), integers_of(op.attributes.pop("shift"))
    op.operands.append(_constant(multipliers, build.integer(32 if number_of(op.attributes["scale32"]) else 16)))
    op.operands.append(_constant(shifts, build.integer(8)))
    op.add_zero_points(input_zp=kinds["input"], output_zp=kinds["output"])
    for side, kind in kinds.items():
        is_unsigned = op.take(f"{side}_unsigned") or expect(stored_as(_element(kind)), ir.IntegerType).is_unsigned
        op.attributes[f"{side}_unsigned"] = ir.BoolAttr.get(bool(is_unsigned))


def _pad(op: _Op) -> None:
    source, padding, *filler = op.operands
    zero_point = op.take("input_zp")
    if isinstance(padding.type, ir.RankedTensorType):
        padding = _shape(_numbers(padding))
    value = filler[0] if filler else _constant([zero_point], element_type(source))
    op.operands = [source, padding, value if shaped_type(value).rank else _reshaped(value, [1])]


def _fully_connected(op: _Op) -> ir.Value:
    """It was dropped, as a 1×1 convolution does the same."""
    rows, weights, bias = op.operands
    images = [_reshaped(value, [static_shape(value)[0], 1, 1, static_shape(value)[1]]) for value in (rows, weights)]
    count, width = expect(op.results[0], ir.ShapedType).shape
    kind = ir.RankedTensorType.get([count, 1, 1, width], _element(op.results[0]))
    window = {"pad": [0] * 4, "stride": [1, 1], "dilation": [1, 1]}
    attributes = op.attributes | {key: ir.DenseI64ArrayAttr.get(numbers) for key, numbers in window.items()}
    (result,) = rebuild("tosa.conv2d", [*images, bias], attributes, [kind])
    return _reshaped(result, [static_shape(result)[0], static_shape(result)[3]])


def _element(kind: ir.Type) -> ir.Type:
    return expect(kind, ir.ShapedType).element_type


def _accumulator(result: ir.Type) -> ir.Type:
    if isinstance(result, ir.FloatType):
        return ir.F32Type.get()
    return build.integer(width_of(stored_as(result)))


def _reshaped(value: ir.Value, shape: Sequence[int | None]) -> ir.Value:
    sizes = [ir.ShapedType.get_dynamic_size() if size is None else size for size in shape]
    new_shape = _shape([-1 if size is None else size for size in shape])
    return _Op("reshape", [value, new_shape], {}, [ir.RankedTensorType.get(sizes, element_type(value))]).create()[0]


def _constant(numbers: Sequence[float], element: ir.Type) -> ir.Value:
    kind = ir.RankedTensorType.get([len(numbers)], stored_as(element))

    def scalar(number: float) -> ir.Attribute:
        if isinstance(kind.element_type, ir.FloatType):
            return ir.FloatAttr.get(kind.element_type, number)
        return ir.IntegerAttr.get(kind.element_type, expect(number, int))

    values = ir.DenseElementsAttr.get(list(map(scalar, numbers)), type=kind)
    return _Op("const", [], {"values": values}, [kind]).create()[0]


def _shape(sizes: Sequence[int]) -> ir.Value:
    values = ir.Attribute.parse(f"dense<{list(sizes) or ''}> : tensor<{len(sizes)}xindex>")
    return _Op("const_shape", [], {"values": values}, [ir.Type.parse(f"!tosa.shape<{len(sizes)}>")]).create()[0]


def _numbers(constant: ir.Value) -> list[int]:
    op = producer(constant, "tosa.const", arith.ConstantOp)
    array = array_of(op.attributes["values" if "values" in op.attributes else "value"]) if op else None
    if array is None:
        raise ValueError("not a constant")
    return [int(number) for number in array.flat]
