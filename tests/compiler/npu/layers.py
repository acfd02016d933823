"""Random quantized layers in the `standalone` dialect, each with the result that NumPy gives."""

from dataclasses import dataclass, field

import numpy as np

from tests.programs import integers, tensor

LOOPS = "bgyxfijc"  # image, group, output row and pixel, filter, row and pixel of the window, channel
_ELEMENTS = {"int8": "i8", "int32": "i32", "float32": "f32"}


@dataclass
class Program:
    """`@main`, which grows by a layer at a time. Layer N has the location `opN`."""

    rng: np.random.Generator
    parameters: list = field(default_factory=list)
    inputs: list = field(default_factory=list)
    lines: list = field(default_factory=list)
    results: list = field(default_factory=list)
    expected: list = field(default_factory=list)
    macs: int = 0

    def chance(self, probability=0.5):
        return self.rng.random() < probability

    def between(self, low, high):
        return int(self.rng.integers(low, high, endpoint=True))

    def define(self, text, kind):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", kind

    def value(self, array, constant=False, dynamic=False):
        """A name and its type."""
        kind = tensor(["?"] * array.ndim if dynamic else array.shape, _ELEMENTS[array.dtype.name])
        if constant and not dynamic:
            return self.define(f'arith.constant dense<"0x{array.tobytes().hex()}"> : {kind}', kind)
        self.inputs.append(array)
        self.parameters.append(f"%arg{len(self.parameters)}: {kind}")
        return f"%arg{len(self.parameters) - 1}", kind

    def op(self, name, operands, attributes, kind):
        names, kinds = (", ".join(part) for part in zip(*operands, strict=True))
        location = f'loc("op{len(self.results)}")'
        return self.define(f'"standalone.{name}"({names}) {{{attributes}}} : ({kinds}) -> {kind} {location}', kind)

    def returns(self, value, expected):
        self.results.append(value)
        self.expected.append(expected)

    def source(self):
        names, kinds = (", ".join(part) for part in zip(*self.results, strict=True))
        head = f"func.func @main({', '.join(self.parameters)}) -> ({kinds}) {{"
        return "\n".join([head, *self.lines, f"return {names} : {kinds}", "}"])

    def check(self, result):
        for number, expected in enumerate(self.expected):
            np.testing.assert_array_equal(result.outputs[f"out{number}"], expected, f"op{number}", strict=True)
        assert result.report.macs.accelerator == result.report.macs.total == self.macs


@dataclass(frozen=True)
class Window:
    size: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @staticmethod
    def random(p):
        size, dilation = p.between(1, 4), p.between(1, 2)
        padding = [p.between(0, size * dilation) * p.chance(0.6) for _ in range(2)]
        return Window(size, p.between(1, 3), dilation, *padding)

    def length(self, p, most):
        return max((self.size - 1) * self.dilation - self.before - self.after, 0) + p.between(1, most)

    def slide(self, array, axis, filler):
        """Replaces an axis by that of the outputs, and adds that of the taps at the end."""
        edges = [(self.before, self.after) if i == axis else (0, 0) for i in range(array.ndim)]
        padded = np.pad(array, edges, constant_values=filler)
        windows = np.lib.stride_tricks.sliding_window_view(padded, (self.size - 1) * self.dilation + 1, axis)
        return windows[(slice(None),) * axis + (slice(None, None, self.stride), ..., slice(None, None, self.dilation))]


def add_convolution(p, *, any_layout=False, dynamic=False, style=None, windows=None, side=12):
    """Dense, grouped, depthwise or a plain matmul, with any signs, zero points, initial values and epilogue."""
    style = style or p.rng.choice(["dense", "dense", "grouped", "depthwise", "multiplier", "matmul"])
    rows, pixels = windows or ((Window(), Window()) if style == "matmul" else (Window.random(p), Window.random(p)))
    groups = {"grouped": p.between(2, 3), "depthwise": p.between(2, 40), "multiplier": p.between(2, 20)}.get(style, 1)
    channels, filters = (1, 1) if style == "depthwise" else (p.between(1, 40 // groups), p.between(1, 40 // groups))
    channels, filters = (1, p.between(2, 5)) if style == "multiplier" else (channels, filters)
    image = integers(p.rng, (p.between(1, 2), rows.length(p, side), pixels.length(p, side), groups, channels))
    weights = integers(p.rng, (rows.size, pixels.size, channels, groups, filters))
    unsigned = p.chance(), p.chance()
    image_zero = integers(p.rng, ()) * np.int8(p.chance())
    weight_zero = integers(p.rng, (groups, filters) if p.chance() else ()) * np.int8(p.chance(0.7))

    centered = _numbers(image, unsigned[0]) - _numbers(image_zero, unsigned[0])
    windows = pixels.slide(rows.slide(centered, 1, 0), 2, 0)
    sums = np.einsum(
        "byxgcij,ijcgf->byxgf", windows, _numbers(weights, unsigned[1]) - _numbers(weight_zero, unsigned[1])
    )
    p.macs += sums.size * rows.size * pixels.size * channels

    def laid_out(array, subscripts):
        order = p.rng.permutation(array.ndim) if any_layout and p.chance() else range(array.ndim)
        return np.ascontiguousarray(array.transpose(order)), [subscripts[axis] for axis in order]

    y, x = f"y * {rows.stride} + i * {rows.dilation}", f"x * {pixels.stride} + j * {pixels.dilation}"
    (image, at_image), (weights, at_weights) = laid_out(image, ["b", y, x, "g", "c"]), laid_out(weights, "ijcgf")
    sums, at_sums = laid_out(sums, "byxgf")
    init, initial = _initial(p, sums.shape, at_sums, dynamic)
    sums = (sums + initial).astype(np.int32)

    edges = {y: f"{rows.before}, {rows.after}", x: f"{pixels.before}, {pixels.after}"}
    accesses = at_image, at_weights, "", "gf" if weight_zero.ndim else "", at_sums
    maps = ", ".join(f"affine_map<({', '.join(LOOPS)}) -> ({', '.join(at)})>" for at in accesses)
    attributes = f"indexing_maps = [{maps}], unsigned = array<i1: {str(unsigned)[1:-1].lower()}>, "
    attributes += f"padding = array<i64: {', '.join(edges.get(at, '0, 0') for at in at_image)}>"
    operands = [p.value(image, dynamic=dynamic), p.value(weights, p.chance(), dynamic and p.chance())]
    operands += [p.value(np.asarray(zero), p.chance()) for zero in (image_zero, weight_zero)]
    result = p.op("contraction", [*operands, init], attributes, init[1]), sums
    p.returns(*(result if dynamic else _epilogue(p, *result)))


def add_pool(p):
    kind, unsigned, windows = p.rng.choice(["max", "sum"]), p.chance(), [Window.random(p), Window.random(p)]
    image = integers(p.rng, (p.between(1, 2), *(window.length(p, 12) for window in windows), p.between(1, 40)))
    windows = [Window(length) for length in image.shape[1:3]] if p.chance(0.3) else windows
    zero = int(_numbers(integers(p.rng, ()), unsigned)) * (kind == "sum")
    filler = 0 if kind == "sum" or unsigned else -128
    slid = windows[1].slide(windows[0].slide(_numbers(image, unsigned) - zero, 1, filler), 2, filler)
    pooled = slid.sum((4, 5)).astype(np.int32) if kind == "sum" else slid.max((4, 5)).astype(np.int8)

    height, width = (_array(*vars(window).values()) for window in windows)
    attributes = f'kind = "{kind}", image_terms = {_array(unsigned, zero)}, height = {height}, width = {width}'
    result = p.op("pool", [p.value(image)], attributes, tensor(pooled.shape, _ELEMENTS[pooled.dtype.name])), pooled
    p.returns(*(_epilogue(p, *result) if kind == "sum" else result))


def add_addition(p):
    a = integers(p.rng, [p.between(1, 16) for _ in range(p.between(1, 3))])
    p.returns(*_added(p, p.value(a), a, p.chance()))


def _initial(p, shape, subscripts, dynamic):
    kind, style = tensor(shape, "i32"), "whole" if dynamic else p.rng.choice(["fill", "bias", "bias", "whole"])
    if style == "whole":
        values = integers(p.rng, shape, np.int32) >> p.between(0, 20)
        return p.value(values, p.chance(0.2), dynamic), values
    empty, _ = p.define(f"tensor.empty() : {kind}", kind)
    if style == "fill":
        filler = p.between(-999, 999) * p.chance()
        name, _ = p.define(f"arith.constant {filler} : i32", "i32")
        return p.define(f"linalg.fill ins({name} : i32) outs({empty} : {kind}) -> {kind}", kind), filler
    kept = "gf" if p.chance(0.8) else p.rng.choice(["y", "bgf", "xg"])
    added = [axis for axis, loop in enumerate(subscripts) if loop not in kept]
    bias = integers(p.rng, [length for axis, length in enumerate(shape) if axis not in added], np.int32) >> 16
    name, source = p.value(bias, p.chance())
    text = f"linalg.broadcast ins({name} : {source}) outs({empty} : {kind}) dimensions = {added}"
    return p.define(text, kind), np.expand_dims(bias, added)


def _epilogue(p, value, sums):
    if p.chance(0.3):
        return value, sums
    if sums.ndim == 5 and p.chance():
        sums = sums.reshape(*sums.shape[:3], -1)
        kind = tensor(sums.shape, "i32")
        value = p.define(f"tensor.collapse_shape {value[0]} [[0], [1], [2], [3, 4]] : {value[1]} into {kind}", kind)
    scale = np.asarray(p.rng.uniform(20, 200, sums.shape[-1:] if p.chance() else ()) / (1 + sums.std()), np.float32)
    unsigned = p.chance()
    zero, low, high = _clamp(p, unsigned)
    scaled = np.clip(np.rint(sums.astype(np.float32) * scale).astype(np.float64) + zero, low, high)
    operands, result = [value, p.value(scale, p.chance(0.8))], scaled.astype(np.int64).astype(np.int8)
    value = p.op("requantize", operands, f"clamp = {_array(zero, low, high)}", tensor(sums.shape, "i8"))
    return _added(p, value, result, unsigned) if p.chance() else (value, result)


def _added(p, value, a, unsigned):
    b = integers(p.rng, a.shape)
    sides = [(value, a, unsigned), (p.value(b, p.chance(0.2)), b, p.chance())][:: p.rng.choice([1, -1])]
    shift, (zero, low, high) = p.between(14, 17), _clamp(p, p.chance())
    total, attributes = 1 << (shift - 1), f"shift = {shift}, clamp = {_array(zero, low, high)}"
    for name, (_, array, is_unsigned) in zip("ab", sides, strict=True):
        own_zero, factor = int(_numbers(integers(p.rng, ()), is_unsigned)), p.between(0, 2**16 - 1)
        total = total + (_numbers(array, is_unsigned) - own_zero) * factor
        attributes += f", {name}_terms = {_array(is_unsigned, own_zero, factor)}"
    result = np.clip((total >> shift) + zero, low, high).astype(np.int8)
    return p.op("quantized_add", [side[0] for side in sides], attributes, value[1]), result


def _clamp(p, unsigned):
    least = 0 if unsigned else -128
    return least + p.between(60, 200), least + p.between(0, 60), least + p.between(200, 255)


def _numbers(array, unsigned):
    return np.asarray(array).view(np.uint8 if unsigned else np.int8).astype(np.int64)


def _array(*numbers):
    return f"array<i64: {', '.join(str(int(number)) for number in numbers)}>"
