"""Seeded networks of integer layers with chains of moves between them. Every byte must equal ONNX Runtime's."""

import math

import numpy as np
from numpy import float32, int8

from tests.compiler.frontends.onnx.models import Model

_UNIT = float32(1), int8(3)


class MoveGraphs(Model):
    """Several networks in one model. Tensors are (name, NCHW shape), and all have one scale and zero point."""

    def __init__(self, seed, count):
        super().__init__(21, seed)
        for _ in range(count):
            shape = (self.pick(1, 1, 2), self.pick(4, 8, 12, 36, 70), self.pick(2, 4, 5), self.pick(2, 6, 7))
            x = self.layer((self.input(shape, int8), shape))
            for _ in range(self.pick(1, 2)):
                for _ in range(self.pick(1, 1, 2, 3)):
                    x = self.pick(*MOVES)(self, x) if math.prod(x[1]) < 4000 else part(self, x)
                if self.chance(0.2):
                    self.output(self.layer(x)[0])
                x = self.layer(x)
            self.output((self.pick(*MOVES)(self, x) if self.chance(0.2) else x)[0])

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def chance(self, probability):
        return self.random.random() < probability

    def layer(self, x, channels=None):
        """A layer that keeps the image's size."""
        name, (n, c, h, w) = x
        kind = self.pick("1x1", "3x3") if channels else self.pick("1x1", "1x1", "3x3", "depthwise", "pool", "rows")
        if kind == "pool":
            return self.node("MaxPool", name, kernel_shape=[2, 2], pads=[0, 0, 1, 1]), x[1]
        if kind == "rows":
            weights = self.array((w, w), int8) // 2, float32(1 / 40 / w**0.5), int8(0)
            return self.node("QLinearMatMul", name, *_UNIT, *weights, *_UNIT), x[1]
        size, groups = 1 if kind == "1x1" else 3, c if kind == "depthwise" else 1
        channels = c if kind == "depthwise" else channels or self.pick(4, 12, 20)
        weights = self.array((channels, c // groups, size, size), int8) // 2
        weights = weights, float32(1 / 40 / weights[0].size ** 0.5), int8(self.pick(0, 0, 2))
        y = self.node("QLinearConv", name, *_UNIT, *weights, *_UNIT, group=groups, pads=[size // 2] * 4)
        return y, (n, channels, h, w)


def _changed(shape, axis, length):
    return (*shape[:axis], length, *shape[axis + 1 :])


def part(g, x):
    axis, step = g.pick(1, 1, 2, 3), g.pick(1, 1, 1, 2, -1)
    length = x[1][axis]
    chosen = range(length)[g.pick(0, length // 3) : g.pick(length, length - length // 2)][::step]
    end = chosen.stop if chosen.stop >= 0 else -length - 1
    return g.node("Slice", x[0], [chosen.start], [end], [axis], [step]), _changed(x[1], axis, len(chosen))


def concat(g, x):
    axis, other = g.pick(1, 1, 2, 3), g.pick("layer", "layer", "itself", "constant", "input")
    if other == "layer":
        y = g.layer(x, g.pick(3, 16) if axis == 1 else x[1][1])
    elif other == "itself":
        y = x
    else:
        shape = _changed(x[1], axis, g.pick(1, 4))
        y = g.input(shape, int8) if other == "input" else g.array(shape, int8), shape
    names = [x[0], y[0]][:: g.pick(1, -1)]
    return g.node("Concat", *names, axis=axis), _changed(x[1], axis, x[1][axis] + y[1][axis])


def split(g, x):
    """One part goes through a layer, and joins the other again."""
    if (channels := x[1][1]) < 2:
        return x
    kept, worked = g.node("Split", x[0], [channels // 2, channels - channels // 2], axis=1, results=2)
    y = g.layer((worked, _changed(x[1], 1, channels - channels // 2)))
    return g.node("Concat", kept, y[0], axis=1), _changed(x[1], 1, channels // 2 + y[1][1])


def shuffle(g, x):
    n, c, h, w = x[1]
    groups = g.node("Reshape", x[0], [n, math.gcd(c, g.pick(2, 3, 4)), -1, h, w])
    return g.node("Reshape", g.node("Transpose", groups, perm=[0, 2, 1, 3, 4]), list(x[1])), x[1]


def transpose(g, x):
    order = [0, *g.random.permutation([1, 2, 3]).tolist()]
    return g.node("Transpose", x[0], perm=order), tuple(x[1][axis] for axis in order)


def pad(g, x):
    mode = g.pick("constant", "constant", "edge", "reflect")
    edges = [g.pick(0, 1, min(2, length - 1)) % length for length in x[1] * 2]
    shape = tuple(map(sum, zip(x[1], edges[:4], edges[4:], strict=True)))
    return g.node("Pad", x[0], edges, int8(g.pick(3, -100)), mode=mode), shape


def resize(g, x):
    shape = (*x[1][:2], *(g.pick(2 * length, 3 * length, length + 3, length // 2 + 1) for length in x[1][2:]))
    modes = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    scales = (np.add(shape, [0, 0, 0.01, 0.01]) / x[1] if shape[2] % x[1][2] else np.divide(shape, x[1])).astype(
        float32
    )
    scales[3] = (shape[3] + (0.01 if shape[3] % x[1][3] else 0)) / x[1][3]
    return g.node("Resize", x[0], None, scales, **modes), shape


def depth_to_space(g, x):
    n, c, h, w = x[1]
    if c % 4:
        return x
    blocks, order = g.pick(([n, 2, 2, -1, h, w], [0, 3, 4, 1, 5, 2]), ([n, -1, 2, 2, h, w], [0, 1, 4, 2, 5, 3]))
    moved, shape = g.node("Transpose", g.node("Reshape", x[0], blocks), perm=order), (n, c // 4, 2 * h, 2 * w)
    return g.node("Reshape", moved, list(shape)), shape


def gather(g, x):
    axis, count = g.pick(1, 2, 3), g.pick(1, 5, 9)
    return g.node("Gather", x[0], g.random.integers(0, x[1][axis], count), axis=axis), _changed(x[1], axis, count)


MOVES = part, concat, concat, split, shuffle, transpose, pad, resize, depth_to_space, gather
