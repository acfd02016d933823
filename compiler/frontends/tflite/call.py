"""One operator on its way into the graph: its operands, their quantization, and its options."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.dialect.fixed_point import Scaling
from systolab.compiler.dialect.lookup import every_byte
from systolab.compiler.dialect.quantized import Clamp
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.folding import round_half_away
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Own, Shape, Unsupported, Value, constant, is_float
from systolab.compiler.frontends.tflite.fixed_point import Integers
from systolab.compiler.frontends.tflite.model import Operator, Tensor
from systolab.signature import Array, DType

Translation = Callable[["Call"], Value | Sequence[Value]]
"""Gives the values of an operator's outputs."""

Bounds = tuple[float, float]
UNBOUNDED = -math.inf, math.inf
_FUSED_ACTIVATIONS: Sequence[Bounds] = UNBOUNDED, (0, math.inf), (-1, 1), (0, 6)
"""By their codes in the schema: NONE, RELU, RELU_N1_TO_1 and RELU6."""


@dataclass(frozen=True)
class Quantization:
    """That of a whole tensor of bytes. The scale is a float32 number."""

    dtype: DType
    scale: float
    zero_point: int

    @staticmethod
    def of(tensor: Tensor) -> "Quantization":
        if tensor.dtype not in (np.int8, np.uint8):
            raise Unsupported(f"on {tensor.dtype.name}")
        if tensor.scales.size != 1:
            raise Unsupported(f"on bytes with {'a scale for each channel' if tensor.scales.size else 'no scale'}")
        scales, zero_points = parameters_of(tensor)
        if not scales[0]:
            raise Invalid(f"tensor '{tensor.name}' has a scale of 0")
        return Quantization(tensor.dtype, float(scales[0]), int(zero_points[0]))

    @property
    def levels(self) -> Integers:
        """All 256 values, in the order of their bit patterns."""
        return every_byte(unsigned=self.dtype == np.uint8).astype(np.int64)

    def clamp(self, bounds: Bounds = UNBOUNDED) -> Clamp:
        limits = np.iinfo(self.dtype.name)
        with np.errstate(over="ignore"):
            steps = round_half_away(np.array(bounds, np.float32) / np.float32(self.scale))
        low, high = np.clip(steps + self.zero_point, limits.min, limits.max)
        return Clamp(self.zero_point, int(low), int(high))


def parameters_of(tensor: Tensor) -> tuple[Array, Array]:
    """The scales and as many zero points, checked."""
    scales, zero_points, limits = tensor.scales, tensor.zero_points, np.iinfo(tensor.dtype.name)
    lengths = 1, *tensor.shape[tensor.quantized_axis :][:1]
    if scales.size not in lengths or zero_points.size not in (1, scales.size):
        raise Invalid(f"tensor '{tensor.name}' has {scales.size} scales and {zero_points.size} zero points")
    if not np.isfinite(scales).all() or np.less(scales, 0).any():
        raise Invalid(f"tensor '{tensor.name}' has a scale that is negative or not finite")
    if not limits.min <= zero_points.min() <= zero_points.max() <= limits.max:
        raise Invalid(f"tensor '{tensor.name}' has a zero point that {tensor.dtype.name} cannot hold")
    return scales, np.broadcast_to(zero_points, scales.shape).astype(tensor.dtype)


@dataclass(frozen=True)
class Call:
    b: Builder
    operator: Operator
    values: Sequence[Value | None]

    def __getitem__(self, position: int) -> Value:
        value = self.optional(position)
        if value is None:
            raise Invalid(f"it lacks input {position}")
        return value

    def optional(self, position: int) -> Value | None:
        return self.values[position] if position < len(self.values) else None

    def tensor(self, position: int) -> Tensor:
        tensor = self.operator.inputs[position] if self[position] else None
        assert tensor is not None
        return tensor

    def quantization(self, position: int = 0) -> Quantization:
        return Quantization.of(self.tensor(position))

    @property
    def output(self) -> Tensor:
        return self.operator.outputs[0]

    @property
    def result(self) -> Quantization:
        return Quantization.of(self.output)

    @property
    def is_float(self) -> bool:
        return is_float(self.output.dtype)

    @property
    def is_quantized(self) -> bool:
        """Integers of 32 or 64 bits are sizes and indices, whether they have a scale or not."""
        return self.output.dtype.kind in "iu" and self.output.dtype.itemsize < 4

    def because(self, reason: str) -> "Call":
        """A call whose nodes tell the report why they are on the host."""
        return replace(self, b=self.b.because(reason))

    def option(self, name: str, default: int = 0) -> int:
        return int(self.real(name, default))

    def real(self, name: str, default: float = 0) -> float:
        value = self.operator.options.get(name, default)
        if isinstance(value, tuple) or not math.isfinite(value):
            raise Invalid(f"its `{name}` is {value}")
        return value

    def integers(self, position: int, name: str) -> list[int]:
        """An input that must be a constant, flattened."""
        data = self[position].data
        if data is None:
            raise Unsupported(f"with `{name}` known only at run time")
        if data.dtype.kind not in "iu":
            raise Invalid(f"its `{name}` holds {data.dtype.name}")
        return [int(number) for number in data.flat]

    @property
    def activation(self) -> Bounds:
        code = self.option("fused_activation_function")
        if not 0 <= code < len(_FUSED_ACTIVATIONS):
            raise Unsupported("with a fused activation other than RELU, RELU6 or RELU_N1_TO_1")
        return _FUSED_ACTIVATIONS[code]

    def clipped(self, x: Value, bounds: Bounds) -> Value:
        for op, bound in zip(("Max", "Min"), bounds, strict=True):
            x = self.b.op(op, x, constant(bound, x.dtype)) if math.isfinite(bound) else x
        return x

    def lookup(self, x: Value, table: Array) -> Value:
        """`table` has a result for each of `Quantization.levels`."""
        return self.b.own(Own.LOOKUP, [x], self.output.dtype, x.shape, table=table.astype(self.output.dtype))

    def rescale(
        self,
        x: Value,
        scaling: Scaling,
        clamp: Clamp | None,
        *,
        zero_point: int = 0,
        left_shift: int = 0,
        addend: Value | None = None,
        shape: Shape = (),
    ) -> Value:
        """`standalone.rescale`, to the type of the operator's output or to i32. The operands broadcast to `shape`."""
        operands = [x, addend] if addend else [x]
        shape = np.broadcast_shapes(shape, *(value.shape for value in operands))
        terms = {"scaling": scaling, "clamp": clamp, "zero_point": zero_point, "left_shift": left_shift}
        return self.b.own(Own.FIXED_RESCALE, operands, self.output.dtype if clamp else np.int32, shape, **terms)
