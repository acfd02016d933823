"""The correlation on the host: add the border once, then sum shifted vectors of pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

from systolab.plugins import Size, arith, empty, generate, index, integer, ir, loop, scalar, sizes, tensor, vector

LANES = 16


@dataclass(frozen=True)
class Window:
    anchor: tuple[int, ...]
    replicate: bool
    fill: int
    signed_pixels: bool


def correlate(
    image: ir.Value[ir.RankedTensorType], kernel: ir.Value[ir.RankedTensorType], window: Window, shape: Sequence[Size]
) -> ir.Value:
    kernel_rows, kernel_columns = kernel.type.shape
    # The columns to spare let every read be a whole vector.
    margins = kernel_rows - 1, kernel_columns - 1 + LANES
    bordered = _bordered(image, window, [_plus(length, margin) for length, margin in zip(shape, margins, strict=True)])

    pixels, wide = (ir.VectorType.get([LANES], integer(width)) for width in (8, 32))
    along_a_row = ir.AffineMap.get_minor_identity(2, 1)
    extend = arith.extsi if window.signed_pixels else arith.extui
    weights = {
        (i, j): vector.broadcast(wide, arith.extsi(integer(32), tensor.extract(kernel, [index(i), index(j)])))
        for i in range(kernel_rows)
        for j in range(kernel_columns)
    }

    def row(y: ir.Value, sums: ir.Value) -> list[ir.Value]:
        def strip(x: ir.Value, sums: ir.Value) -> list[ir.Value]:
            total = vector.broadcast(wide, scalar(integer(32), 0))
            for (i, j), weight in weights.items():
                corner = [index(_plus(y, i)), index(_plus(x, j))]
                read = vector.transfer_read(pixels, bordered, corner, along_a_row, scalar(integer(8), 0), [True])
                total = arith.addi(total, arith.muli(extend(wide, read), weight))
            return [vector.TransferWriteOp(sums.type, total, sums, [y, x], along_a_row, [False]).result]

        return loop(shape[1], [sums], strip, stride=LANES)

    return loop(shape[0], [empty(shape, integer(32))], row)[0]


def _bordered(image: ir.Value[ir.RankedTensorType], window: Window, shape: Sequence[Size]) -> ir.Value:
    ends = [arith.subi(index(length), index(1)) for length in sizes(image)]
    has_pixels = arith.cmpi(arith.CmpIPredicate.sge, arith.minsi(*ends), index(0))

    def pixel(*position: ir.Value) -> ir.Value:
        wanted = [arith.subi(at, index(anchor)) for at, anchor in zip(position, window.anchor, strict=True)]
        nearest = [arith.minsi(arith.maxsi(at, index(0)), end) for at, end in zip(wanted, ends, strict=True)]
        value = tensor.extract(image, nearest)
        if window.replicate:
            return value
        is_inside = arith.andi(
            *(arith.cmpi(arith.CmpIPredicate.eq, a, b) for a, b in zip(wanted, nearest, strict=True))
        )
        return arith.select(is_inside, value, scalar(integer(8), window.fill))

    # An image without pixels has none to replicate, and no sums that would read them.
    rows = shape[0] if image.type.has_static_shape and all(image.type.shape) else None
    rows = arith.select(has_pixels, index(shape[0]), index(0)) if rows is None else rows
    return generate([rows, shape[1]], integer(8), pixel)


def _plus(length: Size, more: int) -> Size:
    return length + more if isinstance(length, int) else arith.addi(length, index(more))
