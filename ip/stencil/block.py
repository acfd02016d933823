from collections.abc import Iterator
from typing import Any, ClassVar

from systolab.plugins import (
    Block,
    Contraction,
    ContractionOp,
    Hardware,
    Operand,
    Operation,
    Port,
    Result,
    Shape,
    Size,
    Stream,
    arith,
    call,
    elementwise,
    empty,
    host_work,
    index,
    integer,
    ir,
    is_tensor,
    product,
    require,
    sizes,
    static_shape,
)

from .pattern import is_correlation, is_zero
from .reference import Window, correlate

SIZE = 5
MAX_ROWS, MAX_COLUMNS = 2**24 - 1, 4096
BORDERS = "constant", "replicate", "none"
"""In the order of `border_e`."""


def _cycles(image: Shape, rows: int, columns: int, kernel: Shape, *rest: int) -> int:
    """Fourteen register words, a pixel a cycle with the border's, and five cycles in the pipeline."""
    _, _, below, right, border, _, _, count, _ = rest
    if BORDERS[border] == "none":
        below = right = 0
    return count and 14 + (rows + below) * (columns + right) + 5


class Stencil(Block, name="stencil"):
    """Correlates an 8-bit image with a kernel of up to 5×5, a pixel a cycle."""

    hardware = Hardware(
        top="stencil",
        parameters={"MAX_COLUMNS": MAX_COLUMNS},
        registers=[
            Port("rows_i", "uint32", bits=24),
            Port("columns_i", "uint16"),
            Port("below_i", "uint8", bits=3),
            Port("right_i", "uint8", bits=3),
            Port("border_i", "uint8", bits=2),
            Port("fill_i", "uint8"),
            Port("signed_pixels_i", "uint8", bits=1),
            Port("kernel_i", "int8", SIZE * SIZE),
        ],
        inputs=[Stream("valid_i", "ready_o", [Port("pixel_i", "uint8")])],
        outputs=[Stream("valid_o", "ready_i", [Port("sum_o", "int32", bits=21)])],
    )
    cycles: ClassVar = {"stencil_correlate": _cycles}
    matches = ("standalone.contraction",)

    @staticmethod
    def match(op: ir.OpView) -> ir.Value | None:
        """The compiler has made a contraction of `linalg.conv_2d`, and of any other way to spell it."""
        assert isinstance(op, ContractionOp)
        found = Contraction.of(op)
        if not is_correlation(found, SIZE) or _too_large(found.lhs.tensor):
            return None
        anchor, border = ir.DenseI64ArrayAttr.get([0, 0]), ir.StringAttr.get("none")
        new = Correlate(found.init.type, found.lhs.tensor, found.rhs.tensor, anchor, border)
        if not found.lhs.unsigned:
            new.attributes["signed_pixels"] = ir.UnitAttr.get()
        if is_zero(found.init):
            return new.sums
        with host_work(op, "add initial value", "the stencil's sums start from zero"):
            return elementwise([found.init, new.sums], integer(32), arith.addi)


class Correlate(Operation, dialect=Stencil, name="correlate"):
    """`sums[y, x] = Σ kernel[i, j] · image[y + i - anchor[0], x + j - anchor[1]]`.

    Past its edges the image is `fill` (0 by default) if `border` is "constant", or its nearest pixel if "replicate".
    With "none" the anchor is (0, 0), and there are sums only where the kernel lies wholly in the image.
    Pixels are unsigned, unless it has the attribute `signed_pixels`.
    """

    sums: Result[ir.RankedTensorType]
    image: Operand[ir.RankedTensorType]
    kernel: Operand[ir.RankedTensorType]
    anchor: Any
    border: ir.StringAttr
    optional = "fill", "signed_pixels"

    def faults(self) -> Iterator[str]:
        is_signed = "signed_pixels" in self.attributes
        if not is_tensor(self.image, "i8", "si8" if is_signed else "ui8", rank=2):
            yield f"needs an image of rank 2 with {'signed' if is_signed else 'unsigned'} bytes, not {self.image.type}"
        if not is_tensor(self.kernel, "i8", "si8", rank=2) or not all(1 <= n <= SIZE for n in self.kernel.type.shape):
            yield f"needs a kernel of signed bytes with a fixed size from 1x1 to {SIZE}x{SIZE}, not {self.kernel.type}"
        if self.border.value not in BORDERS:
            yield f'has the border {self.border}; there are "constant", "replicate" and "none"'
        if not isinstance(self.anchor, ir.DenseI64ArrayAttr) or len(self.anchor) != 2:
            yield f"needs an anchor such as array<i64: 1, 1>, not {self.anchor}"
        if not all(0 <= at < length for at, length in zip(self.anchor, self.kernel.type.shape, strict=True)):
            yield f"has the anchor {tuple(self.anchor)}, which is outside its kernel, {self.kernel.type}"
        if self.border.value == "none" and any(self.anchor):
            yield 'needs the anchor (0, 0) with the border "none"'
        if "fill" in self.attributes:
            fill, low = self.attributes["fill"], -128 * is_signed
            if self.border.value != "constant":
                yield 'can have a fill only with the border "constant"'
            if not isinstance(fill, ir.IntegerAttr) or not low <= fill.value <= low + 255:
                yield f"needs a fill from {low} to {low + 255}, not {fill}"
        if "signed_pixels" in self.attributes and not isinstance(self.attributes["signed_pixels"], ir.UnitAttr):
            yield "takes signed_pixels without a value"
        if not is_tensor(self.sums, "i32", rank=2):
            yield f"gives i32 of rank 2, not {self.sums.type}"
        for have, length, lost in zip(static_shape(self.sums), static_shape(self.image), self._lost, strict=True):
            if have is not None and length is not None and have != length - lost:
                yield f"cannot give {self.sums.type} from {self.image.type} with this kernel and border"

    def misfit(self) -> str | None:
        return f"the stencil's line buffers hold {MAX_COLUMNS} columns" if _too_large(self.image) else None

    def guard(self, image: ir.Value, kernel: ir.Value) -> None:
        for have, wanted in zip(self._shape(image), static_shape(self.sums), strict=True):
            test = arith.CmpIPredicate.sge if wanted is None else arith.CmpIPredicate.eq
            message = "an image of {}x{} does not fit the kernel and the result"
            require(arith.cmpi(test, index(have), index(wanted or 0)), message, *sizes(image))

    def reference(self, image: ir.Value[ir.RankedTensorType], kernel: ir.Value[ir.RankedTensorType]) -> ir.Value:
        return correlate(image, kernel, self._window, self._shape(image))

    def offload(self, image: ir.Value, kernel: ir.Value[ir.RankedTensorType]) -> list[ir.Value]:
        (rows, columns), window, shape = sizes(image), self._window, self._shape(image)
        for length, most, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
            message = f"the image has {{}} {what}, and the stencil takes at most {most}"
            require(arith.cmpi(arith.CmpIPredicate.sle, index(length), index(most)), message, length)
        past_anchor = (length - 1 - at for length, at in zip(kernel.type.shape, window.anchor, strict=True))
        settings = *past_anchor, BORDERS.index(self.border.value), window.fill, int(window.signed_pixels)
        arguments = image, rows, columns, kernel, *kernel.type.shape, *settings, product(shape)
        return call("stencil_correlate", *arguments, into=empty(shape, integer(32)))

    @property
    def _window(self) -> Window:
        fill = ir.IntegerAttr(self.attributes["fill"]).value if "fill" in self.attributes else 0
        return Window(tuple(self.anchor), self.border.value == "replicate", fill, "signed_pixels" in self.attributes)

    @property
    def _lost(self) -> list[int]:
        """How many fewer rows and columns of sums there are than of pixels."""
        return [length - 1 if self.border.value == "none" else 0 for length in self.kernel.type.shape]

    def _shape(self, image: ir.Value) -> list[Size]:
        pairs = zip(sizes(image), self._lost, strict=True)
        return [length - lost if isinstance(length, int) else arith.subi(length, index(lost)) for length, lost in pairs]


def _too_large(image: ir.Value) -> bool:
    rows, columns = static_shape(image)
    return (rows or 0) > MAX_ROWS or (columns or 0) > MAX_COLUMNS
