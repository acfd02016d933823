"""Sliding windows over an image with channels last, as upstream's operations."""

from collections.abc import Callable, Sequence

from systolab.compiler.dialect.quantized import Window
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.indexing import Index, access
from systolab.compiler.ir.query import element_type, shaped_type


def sliding(window: Window, output_loop: int, tap_loop: int) -> Index:
    """The subscript, counted from the padded edge, that a tap of an output reads."""
    return Index.of(output_loop, window.stride) + Index.of(tap_loop, window.dilation)


def reduce_windows(
    image: ir.Value,
    windows: Sequence[Window],
    filler: float,
    start: tuple[ir.Type, float],
    combine: Callable[[ir.Value, ir.Value], ir.Value],
) -> ir.Value:
    """Fold each window with `combine(element, total)`, from a total of this type and value. Padding holds `filler`.

    The channels are the innermost loop, which is the one that LLVM vectorizes.
    """
    batch, *lengths, channels = shaped_type(image).shape
    if any(window.before or window.after for window in windows):
        edges = [(0, 0), *((window.before, window.after) for window in windows), (0, 0)]
        image = build.padded(image, edges, build.scalar(element_type(image), filler))

    rank = len(windows)
    outputs, taps, channel = range(1, rank + 1), range(rank + 1, 2 * rank + 1), 2 * rank + 1
    reads = (Index.of(0), *map(sliding, windows, outputs, taps), Index.of(channel))
    # An operand that is never read gives the tap loops their lengths, as in upstream's own pooling operations.
    extent = build.empty([window.size for window in windows], element_type(image))
    totals = build.filled([batch, *map(Window.count, windows, lengths), channels], *start)
    return build.generic(
        [(image, reads), (extent, access(taps))],
        (totals, access([0, *outputs, channel])),
        lambda element, _, total: combine(element, total),
    )
