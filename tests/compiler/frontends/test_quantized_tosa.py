"""What converters write for a quantized network stays on the npu, and gives the bytes of TOSA's specification."""

import numpy as np
import pytest

from tests.compiler.frontends.harness import check, function, wide, windows
from tests.compiler.frontends.test_tosa import const

TABLE = np.random.default_rng(0).integers(-128, 128, 256).astype(np.int8)


class Program:
    """Builds TOSA text together with what it computes. A value is its name, its type and a function of the inputs."""

    def __init__(self):
        self.lines = []

    def op(self, text, operands, kind, compute):
        name = f"%v{len(self.lines)}"
        opcode, _, attributes = text.partition(" ")
        names, types = (", ".join(part) for part in zip(*((v[0], f"t<{v[1]}>") for v in operands), strict=True))
        self.lines.append(f"{name} = tosa.{opcode} {names} {attributes} : ({types}) -> t<{kind}>")
        return name, kind, lambda *inputs: compute(*(v[2](*inputs) for v in operands))

    def const(self, values, element):
        name, kind = f"c{len(self.lines)}", "x".join([*map(str, np.shape(values)), element])
        self.lines.append(const(name, np.asarray(values).tolist(), kind))
        return f"%{name}", kind, lambda *_: np.asarray(values, np.int64)

    def rescale(self, x, multipliers, shifts, element="i8", zeros=(0, 0), twice=True):
        def compute(values, multiplier, shift, input_zero, output_zero):
            values = values - input_zero
            nudge = np.where(values < 0, -(2**30), 2**30) * (twice & (shift > 31))
            scaled = ((values * multiplier + (1 << (shift - 1)) + nudge) >> shift) + output_zero
            return scaled.clip(-128, 127) if element == "i8" else scaled

        shape, _, given = x[1].rpartition("x")
        parameters = (multipliers, "i32"), (shifts, "i8"), ([zeros[0]], given), ([zeros[1]], element)
        text = f"""rescale {{input_unsigned = false, output_unsigned = false, scale32 = true,
            per_channel = {str(len(shifts) > 1).lower()}, rounding_mode = {"DOUBLE" if twice else "SINGLE"}_ROUND}}"""
        return self.op(text, [x, *(self.const(*pair) for pair in parameters)], f"{shape}x{element}", compute)

    def widen(self, x, zero_point, left=0):
        return self.rescale(x, [2**30], [30 - left], "i32", (zero_point, 0))


def average(values, input_zero, output_zero):
    sums, counts = (windows(array, 3, pad=1).sum((4, 5)) for array in (values - input_zero, np.ones_like(values)))
    powers = np.ceil(np.log2(counts)).astype(int)
    return (((sums * ((2**30 + 1 << powers) // counts) + (1 << 29 + powers)) >> 30 + powers) + output_zero).clip(
        -128, 127
    )


def network(batch):
    p = Program()
    image, gate = f"{batch}x6x5x3", f"{batch}x1x1x3"
    x = "%x", f"{image}xi8", lambda x: x.astype(np.int64)
    window = "pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>"

    filters = p.const(TABLE[:27].reshape(3, 3, 3, 1), "i8")
    sums = p.op(
        f"depthwise_conv2d {{acc_type = i32, dilation = array<i64: 1, 1>, {window}}}",
        [x, filters, p.const([900, -70, 5], "i32"), p.const([-7], "i8"), p.const([0], "i8")],
        f"{image}xi32",
        lambda x, w, b, *_: np.einsum("nyxcij,ijc->nyxc", windows(wide(x, -7), 3, pad=1), w[..., 0]) + b,
    )
    y = p.rescale(sums, [1500000001, 1100000003, 2**30], [39, 38, 33], zeros=(0, 3))
    y = p.op("clamp {min_val = -100 : i8, max_val = 110 : i8}", [y], y[1], lambda y: y.clip(-100, 110))
    finer = p.rescale(p.widen(y, 3, 20), [1700000001], [33], "i32")
    y = p.rescale(p.op("add", [p.widen(x, -7, 19), finer], sums[1], np.add), [1300000001], [50], zeros=(0, -5))

    mean = p.op(
        "reduce_sum {axis = 1 : i32}", [p.widen(y, -5)], f"{batch}x1x5x3xi32", lambda v: v.sum(1, keepdims=True)
    )
    mean = p.op("reduce_sum {axis = 2 : i32}", [mean], f"{gate}xi32", lambda v: v.sum(2, keepdims=True))
    mean = p.rescale(mean, [1145324612], [34], twice=False)
    mean = p.op("table", [mean, p.const(TABLE, "i8")], mean[1], lambda v, table: table[v + 128])
    y = p.op("mul", [p.widen(y, -5), p.widen(mean, 2), p.const([0], "i8")], sums[1], lambda a, b, _: a * b)
    y = p.rescale(y, [1200000007], [37])

    pool = f"{{acc_type = i32, kernel = array<i64: 3, 3>, {window}}}"
    y = p.op(f"avg_pool2d {pool}", [y, p.const([4], "i8"), p.const([-9], "i8")], y[1], average)
    name, kind, compute = y
    source = function(f"(%x: t<{image}xi8>) -> t<{kind}>", "\n".join([*p.lines, f"return {name} : t<{kind}>"]))
    return source, lambda x: compute(x).astype(np.int8)


def on_the_host(report):
    return {op.name: op.reason for op in report.ops if op.placement == "host"}


def test_a_converted_network_stays_on_the_npu(rng):
    report = check(*network("?"), rng, backend="model", target="npu", sizes={"arg0.0": 2})
    assert on_the_host(report) == {}


@pytest.mark.slow
def test_the_host_gives_the_same_bytes(rng):
    check(*network(2), rng)


@pytest.mark.slow
def test_an_open_batch_is_left_to_upstream_and_the_report_says_so(rng):
    report = check(*network("?"), rng, backend="model", target="npu")
    assert "--size arg0.0=1" in on_the_host(report)["tosa.rescale"]


def test_a_slice_to_the_end_of_an_axis_that_was_open(rng):
    shapes = (
        f"%{n} = tosa.const_shape {{values = dense<{v}> : t<2xindex>}} : () -> !tosa.shape<2>\n"
        for n, v in (("at", [0, 1]), ("size", [-1, 2]))
    )
    body = "%r = tosa.slice %x, %at, %size : (t<?x4xi8>, !tosa.shape<2>, !tosa.shape<2>) -> t<?x2xi8>\n"
    source = function("(%x: t<?x4xi8>) -> t<?x2xi8>", f"{''.join(shapes)}{body}return %r : t<?x2xi8>")
    check(source, lambda x: x[:, 1:3], rng, sizes={"arg0.0": 3})
