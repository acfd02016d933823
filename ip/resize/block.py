from collections.abc import Iterator
from typing import ClassVar

from systolab.plugins import (
    Apb,
    Axi,
    Block,
    Hardware,
    Memory,
    Operand,
    Operation,
    Result,
    Shape,
    arith,
    call,
    empty,
    generate,
    integer,
    ir,
    is_tensor,
    scalar,
    tensor,
)

BEAT_BYTES = 16
MOST_ROW_BYTES = 8184
MOST_PIXELS = 16384
"""Along one axis, so that a position fits 31 bits."""
MOST_CHANNELS = 255


def step_of(source: int, result: int) -> int:
    """The distance in the source between two pixels of the result, in 65,536ths of a pixel."""
    return (source << 16) // result


def bilinear_cycles(
    image: Shape,
    height: int,
    width: int,
    channels: int,
    rows: int,
    columns: int,
    centered: int,
    result: Shape,
    *,
    memory: Memory,
) -> int:
    """The driver's accesses and the last write, and for each row of the result a read and a cycle for each byte."""
    step, row_bytes, cycles = step_of(height, rows), width * channels, 40 + memory.latency
    for row in range(rows):
        first = max(row * step + step // 2 - 0x8000, 0) >> 16
        beats = -(-min(first + 2, height) * row_bytes // BEAT_BYTES) - first * row_bytes // BEAT_BYTES
        cycles += 3 + memory.latency + beats * max(BEAT_BYTES // memory.bus_bytes, 1) + columns * channels
    return cycles + max(BEAT_BYTES // memory.bus_bytes, 1)


class Resize(Block, name="resize"):
    """Resizes an image in main memory by bilinear interpolation, a byte a cycle."""

    hardware = Hardware(
        top="resize",
        control=Apb("{signal}", address_bits=5, names={"pstrb": None, "pslverr": None}),
        managers=[Axi("m_axi_{signal}", data_bits=8 * BEAT_BYTES, names={"rlast": None, "rresp": None, "bresp": None})],
        interrupt="irq_o",
        register_map="registers.rdl",
    )
    cycles: ClassVar = {"resize_bilinear": bilinear_cycles}


class Bilinear(Operation, dialect=Resize, name="bilinear"):
    """An image of unsigned bytes, as rows × columns × channels, at the result's size. Pixels' centres are aligned.

    With the attribute `centered`, 128 is subtracted from each byte, which suits a network that takes `i8`.
    """

    resized: Result[ir.RankedTensorType]
    image: Operand[ir.RankedTensorType]
    optional = ("centered",)

    def faults(self) -> Iterator[str]:
        for value in (self.image, self.resized):
            if not is_tensor(value, "i8", "ui8", rank=3) or min(ir.RankedTensorType(value.type).shape) < 1:
                yield f"needs bytes as rows x columns x channels, with static sizes of at least 1, not {value.type}"
        if _shape(self.image)[2] != _shape(self.resized)[2]:
            yield f"keeps the channels, but has {self.image.type} -> {self.resized.type}"

    def misfit(self) -> str | None:
        (height, width, channels), (rows, columns, _) = _shape(self.image), _shape(self.resized)
        if width * channels > MOST_ROW_BYTES:
            return f"a row has {width * channels:,} bytes, and the block's buffer holds rows of {MOST_ROW_BYTES:,}"
        if max(height, rows, columns) > MOST_PIXELS or channels > MOST_CHANNELS:
            return f"the block takes at most {MOST_PIXELS:,} pixels a side, and {MOST_CHANNELS} channels"
        return None

    def reference(self, image: ir.Value) -> ir.Value:
        wide = integer(64)

        def number(value: int) -> ir.Value:
            return scalar(wide, value)

        def taps(axis: int, at: ir.Value) -> tuple[list[ir.Value], ir.Value]:
            """The source's two pixels around one of the result, and the second one's weight in 256ths."""
            length = _shape(image)[axis]
            step = step_of(length, _shape(self.resized)[axis])
            position = arith.addi(arith.muli(arith.index_cast(wide, at), number(step)), number(step // 2 - 0x8000))
            position = arith.maxsi(position, number(0))
            first = arith.shrui(position, number(16))
            second = arith.minsi(arith.addi(first, number(1)), number(length - 1))
            weight = arith.andi(arith.shrui(position, number(8)), number(255))
            return [arith.index_cast(ir.IndexType.get(), each) for each in (first, second)], weight

        def blend(pair: list[ir.Value], weight: ir.Value) -> ir.Value:
            return arith.addi(arith.muli(pair[0], arith.subi(number(256), weight)), arith.muli(pair[1], weight))

        def byte(row: ir.Value, column: ir.Value, channel: ir.Value) -> ir.Value:
            (ys, y_weight), (xs, x_weight) = taps(0, row), taps(1, column)
            around = [[arith.extui(wide, tensor.extract(image, [y, x, channel])) for x in xs] for y in ys]
            total = blend([blend(pair, x_weight) for pair in around], y_weight)
            rounding = 0x8000 - (128 << 16) * ("centered" in self.attributes)
            return arith.trunci(integer(8), arith.shrsi(arith.addi(total, number(rounding)), number(16)))

        return generate(_shape(self.resized), integer(8), byte)

    def offload(self, image: ir.Value) -> list[ir.Value]:
        shape, centered = _shape(self.resized), int("centered" in self.attributes)
        return call("resize_bilinear", image, *_shape(image), *shape[:2], centered, into=empty(shape, integer(8)))


def _shape(value: ir.Value) -> Shape:
    return tuple(ir.RankedTensorType(value.type).shape)
