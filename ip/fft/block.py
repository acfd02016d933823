from collections.abc import Iterator
from typing import ClassVar

from systolab.plugins import (
    Block,
    Hardware,
    Operand,
    Operation,
    Port,
    Result,
    Shape,
    Stream,
    call,
    empty,
    integer,
    ir,
    is_tensor,
    product,
    sizes,
    static_shape,
)

from .reference import SPECTRUM_BITS, transform

POINTS = [2**order for order in range(3, 11)]


def _cycles(points: Shape, log2_points: int, count: int, results: Shape) -> int:
    """Two register words, a point a cycle, and two frames and six cycles a stage to drain."""
    return count // 2 + 2 * 2**log2_points + 6 * log2_points if count else 2


class Fft(Block, name="fft"):
    """A streaming fixed-point FFT and its inverse, of 8 to 1,024 points, a point a cycle."""

    hardware = Hardware(
        top="fft",
        registers=[Port("log2_points_i", "uint8", bits=4), Port("inverse_i", "uint8", bits=1)],
        inputs=[
            Stream("sample_valid_i", "sample_ready_o", [Port("sample_i", "int16", 2)]),
            Stream("bin_valid_i", "bin_ready_o", [Port("bin_i", "int32", 2, bits=SPECTRUM_BITS)]),
        ],
        outputs=[Stream("result_valid_o", "result_ready_i", [Port("result_o", "int32", 2, bits=SPECTRUM_BITS + 1)])],
    )
    cycles: ClassVar = {"fft_forward": _cycles, "fft_inverse": _cycles}


class Transform(Operation, dialect=Fft):
    """What both directions share. A tensor is N×2, or frames×N×2: each point is a real and an imaginary part."""

    output: Result[ir.RankedTensorType]
    input: Operand[ir.RankedTensorType]

    @property
    def is_inverse(self) -> bool:
        return isinstance(self, Inverse)

    def faults(self) -> Iterator[str]:
        element, shape = "i32" if self.is_inverse else "i16", static_shape(self.input)
        if not is_tensor(self.input, element) or len(shape) not in (2, 3) or shape[-1] != 2:
            yield f"takes tensor<Nx2x{element}> or tensor<FRAMESxNx2x{element}>, not {self.input.type}"
        if shape[-2] not in POINTS:
            yield f"needs a power of two from {POINTS[0]} to {POINTS[-1]} for its points, not {shape[-2] or '?'}"
        if not is_tensor(self.output, "i32") or static_shape(self.output) != shape:
            yield f"gives i32 in the shape of {self.input.type}, not {self.output.type}"

    def reference(self, points: ir.Value[ir.RankedTensorType]) -> ir.Value:
        return transform(points, self.is_inverse)

    def offload(self, points: ir.Value[ir.RankedTensorType]) -> list[ir.Value]:
        shape, order = sizes(points), points.type.shape[-2].bit_length() - 1
        function = "fft_inverse" if self.is_inverse else "fft_forward"
        return call(function, points, order, product(shape), into=empty(shape, integer(32)))


class Forward(Transform, name="forward"):
    """`numpy.fft.fft` of 16-bit samples, rounded to integers. Nothing is scaled, so the bins grow to 27 bits."""


class Inverse(Transform, name="inverse"):
    """`numpy.fft.ifft`, with its 1/N, rounded to integers. It reads the low 27 bits of each part of a bin."""
