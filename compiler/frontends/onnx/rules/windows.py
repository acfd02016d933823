"""The windows of convolutions and pools: ONNX's many ways to say them, and the padding that they can take over."""

from collections.abc import Sequence
from dataclasses import replace

from systolab.compiler.dialect.quantized import Window
from systolab.compiler.frontends.onnx.graph.builder import Builder
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Own, Shape, Value

Windows = tuple[Window, ...]


def windows_of(node: Node, kernel: Sequence[int]) -> Windows:
    """One for each spatial axis of the node's first input, with `auto_pad` resolved."""
    lengths, mode = node[0].shape[2:], node.attributes.get("auto_pad", "NOTSET")
    rank = len(lengths)
    strides, dilations = (node.attributes.get(name) or [1] * rank for name in ("strides", "dilations"))
    pads = node.attributes.get("pads") or [0] * 2 * rank
    if not rank or len(kernel) != rank or min(*kernel, *strides, *dilations) < 1 or min(pads) < 0:
        raise Invalid("its kernel, strides, dilations or pads do not fit its input")
    if mode not in ("NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"):
        raise Invalid(f"{mode!r} is no value for `auto_pad`")

    def resolved(window: Window, length: int) -> Window:
        if mode.startswith("SAME"):
            total = max((length - 1) // window.stride * window.stride + window.span - length, 0)
            before = total // 2 if mode == "SAME_UPPER" else total - total // 2
            return replace(window, before=before, after=total - before)
        return replace(window, before=0, after=0) if mode == "VALID" else window

    return tuple(map(resolved, map(Window, kernel, strides, dilations, pads[:rank], pads[rank:]), lengths))


def result_shape(image: Value, channels: int, windows: Windows) -> Shape:
    counts = tuple(map(Window.count, windows, image.shape[2:]))
    if min(counts) < 1:
        raise Invalid(f"its window is larger than its padded input, which is {list(image.shape)}")
    return image.shape[0], channels, *counts


def absorb_padding(b: Builder, image: Value, windows: Windows, neutral: int) -> tuple[Value, Windows]:
    """If `image` was padded with the operation's neutral value, fold that padding into the windows."""
    inner, axes = image, list(range(image.rank))
    while transpose := inner.made_by(Own.TRANSPOSE):
        inner, axes = transpose[0], [transpose.attributes["perm"][axis] for axis in axes]
    pad = inner.made_by(Own.PAD)
    if pad is None or pad[1].data is None or pad[1].data != neutral or not pad[0].size:
        return image, windows
    batch, channels, *edges = (pad.attributes["edges"][axis] for axis in axes)
    if any(batch + channels):
        return image, windows
    pairs = zip(windows, edges, strict=True)
    wider = tuple(replace(w, before=w.before + before, after=w.after + after) for w, (before, after) in pairs)
    return b.transpose(pad[0], axes), wider
