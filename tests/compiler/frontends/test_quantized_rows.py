"""A softmax or a norm between a dequantization and a quantization, in linalg or TOSA, becomes one layer of the npu."""

import numpy as np
import pytest
import scipy.special

import systolab
from tests.compiler.frontends.harness import function
from tests.programs import integers

GAINS = np.linspace(0.5, 1.5, 24, dtype=np.float32)
SAME = "affine_map<(i, j) -> (i, j)>"
MAPS = f'indexing_maps = [{SAME}, {SAME}], iterator_types = ["parallel", "parallel"]'


def linalg_softmax(axis, rounding="math.roundeven %t : f32", scale=1 / 256):
    body = f"""%floats = tensor.empty() : t<6x24xf32>
    %bytes = tensor.empty() : t<6x24xi8>
    %zero = arith.constant 3.0 : f32
    %unit = arith.constant 0.05 : f32
    %scale = arith.constant {scale:e} : f32
    %most = arith.constant 255.0 : f32
    %least = arith.constant 0.0 : f32
    %f = linalg.generic {{{MAPS}}} ins(%x : t<6x24xi8>) outs(%floats : t<6x24xf32>) {{
    ^bb0(%b: i8, %out: f32):
      %w = arith.sitofp %b : i8 to f32
      %c = arith.subf %w, %zero : f32
      %v = arith.mulf %c, %unit : f32
      linalg.yield %v : f32
    }} -> t<6x24xf32>
    %p = linalg.softmax dimension({axis}) ins(%f : t<6x24xf32>) outs(%floats : t<6x24xf32>) -> t<6x24xf32>
    %y = linalg.generic {{{MAPS}}} ins(%p : t<6x24xf32>) outs(%bytes : t<6x24xi8>) {{
    ^bb0(%v: f32, %out: i8):
      %t = arith.divf %v, %scale : f32
      %r = {rounding}
      %l = arith.maximumf %r, %least : f32
      %h = arith.minimumf %l, %most : f32
      %b = arith.fptoui %h : f32 to i8
      linalg.yield %b : i8
    }} -> t<6x24xi8>
    return %y : t<6x24xi8>"""
    return function("(%x: t<6x24xi8>) -> t<6x24xi8>", body)


class Tosa:
    """Operations on a 6x24 tensor and on its rows' statistics. A value is a name and a type."""

    def __init__(self):
        self.lines = ['%shift = "tosa.const"() <{values = dense<0> : t<1xi8>}> : () -> t<1xi8>']

    def define(self, text, kind):
        self.lines.append(f"%v{len(self.lines)} = {text} -> {kind}")
        return f"%v{len(self.lines) - 1}", kind

    def constant(self, numbers, element="f32"):
        array = np.atleast_2d(numbers)
        kind = f"t<1x{array.size}x{element}>"
        text = ", ".join(f"{number:e}" if element == "f32" else str(number) for number in array.flat)
        return self.define(f'"tosa.const"() <{{values = dense<[[{text}]]> : {kind}}}> : ()', kind)

    def op(self, name, *operands, attributes="", kind=None):
        names, kinds = (
            ", ".join(part) for part in zip(*operands, *[("%shift", "t<1xi8>")] * (name == "mul"), strict=True)
        )
        return self.define(f"tosa.{name} {names} {attributes} : ({kinds})", kind or operands[0][1])

    def reduce(self, name, x):
        return self.op(f"reduce_{name}", x, attributes="{axis = 1 : i32}", kind="t<6x1xf32>")

    def mean(self, x):
        return self.op("mul", self.reduce("sum", x), self.constant(1 / 24))

    def softmax(self, x):
        powers = self.op("exp", self.op("sub", x, self.reduce("max", x)))
        return self.op("mul", powers, self.op("reciprocal", self.reduce("sum", powers)))

    def rms_norm(self, x):
        factor = self.op("rsqrt", self.op("add", self.mean(self.op("mul", x, x)), self.constant(1e-5)))
        return self.op("mul", self.op("mul", x, factor), self.constant(GAINS))

    def layer_norm(self, x):
        return self.op("add", self.rms_norm(self.op("sub", x, self.mean(x))), self.constant(GAINS - 1))

    def source(self, middle, scale, zero_point, through_i32):
        x = self.op("cast", ("%x", "t<6x24xi8>"), kind="t<6x24xf32>")
        y = middle(self, self.op("mul", self.op("sub", x, self.constant(3)), self.constant(0.05)))
        y = self.op("mul", y, self.constant(1 / scale))
        if through_i32:
            y = self.op("add", self.op("cast", y, kind="t<6x24xi32>"), self.constant(zero_point, "i32"))
            y = self.op("minimum", self.op("maximum", y, self.constant(-128, "i32")), self.constant(127, "i32"))
        else:
            y = self.op("add", y, self.constant(zero_point))
        name, kind = self.op("cast", y, kind="t<6x24xi8>")
        return function(f"(%x: t<6x24xi8>) -> {kind}", "\n".join([*self.lines, f"return {name} : {kind}"]))


def rms_norm(x):
    return x / np.sqrt((x * x).mean(1, keepdims=True) + 1e-5) * GAINS


def run(source, rng):
    """The result, the real numbers that the input stands for, and the report's rows."""
    x = integers(rng, (6, 24))
    x[0] = x[0, 0]
    result = systolab.compile(source, "npu", backend="model").run([x], check=True)
    return result.outputs["out0"], (x - 3.0) * 0.05, [(op.name, op.placement) for op in result.report.ops]


@pytest.mark.parametrize("axis", [1, pytest.param(0, marks=pytest.mark.slow)])
def test_linalgs_softmax(axis, rng):
    y, x, rows = run(linalg_softmax(axis), rng)
    np.testing.assert_allclose(y.view(np.uint8), np.minimum(np.rint(scipy.special.softmax(x, axis) * 256), 255), atol=1)
    assert [row for row in rows if row[0] != "transpose"] == [("linalg.softmax", "accelerator")]


@pytest.mark.parametrize(
    ("middle", "reference", "scale", "zero_point", "through_i32"),
    [
        (Tosa.softmax, lambda x: scipy.special.softmax(x, 1), 1 / 256, -128, False),
        (Tosa.layer_norm, lambda x: rms_norm(x - x.mean(1, keepdims=True)) + GAINS - 1, 0.02, 5, True),
        pytest.param(Tosa.rms_norm, rms_norm, 0.02, -7, False, marks=pytest.mark.slow),
    ],
    ids=["softmax", "layer norm", "rms norm"],
)
def test_tosas_spellings(middle, reference, scale, zero_point, through_i32, rng):
    y, x, rows = run(Tosa().source(middle, scale, zero_point, through_i32), rng)
    np.testing.assert_allclose(y, np.clip(np.rint(reference(x) / scale) + zero_point, -128, 127), atol=1)
    assert [placement for _, placement in rows] == ["accelerator"]


def test_a_result_that_is_not_rounded_to_the_nearest_keeps_its_floats():
    ops = systolab.estimate(linalg_softmax(1, "math.floor %t : f32"), "npu").ops
    assert {op.placement for op in ops} == {"host"}


def test_a_softmax_that_integers_cannot_follow_says_why():
    reasons = [op.reason for op in systolab.estimate(linalg_softmax(1, scale=1e-12), "npu").ops]
    assert "the scale of its result is too far from 1 for the row unit's exponentials, so it runs in floats" in reasons
