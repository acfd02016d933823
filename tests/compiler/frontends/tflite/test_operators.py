"""Each operator gives TFLite Micro's bytes, on the npu unless it is listed here as the host's.

A case is a function of a `Net`. All cases of a group become one model with several outputs, which is compiled once.
"""

import re
from pathlib import Path

import numpy as np
import pytest

from systolab.compiler.frontends.tflite.operators import OPERATORS
from tests.compiler.frontends.tflite.models import (
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    VALID,
    Net,
    check,
    litert,
    micro,
)

EVERY_BYTE = np.arange(256, dtype=np.uint8)


def convolutions(n):
    x = n.input(2, 9, 7, 6)
    return [
        n.conv(x, 20, (3, 2), stride=(2, 1), act=RELU6),
        n.conv(x, 5, dilation=(2, 3), padding=VALID, per_channel=False, act=RELU_N1_TO_1),
        n.conv(x, None, stride=(2, 2), act=RELU),
        n.conv(x, None, (2, 3), groups=3, padding=VALID),
        n.conv(n.input(1, 5, 5, 1), None, groups=8),
        n.conv(n.move("PAD", x, [[[0, 0], [1, 2], [0, 1], [0, 0]]], (2, 12, 8, 6)), 3, padding=VALID),
    ]


def products(n):
    x = n.input(2, 5, 19)
    return [n.dense(x, 21, act=RELU), n.dense(x, 3, keep=True, has_bias=False)]


def signed_layers(n):
    x, y = n.input(2, 5, 19), n.input(1, 4, 5, 6)
    return [
        n.dense(x, 33, per_channel=True),
        n.conv(y, 4, groups=2),
        n.matmul(x, n.input(2, 7, 19), adj_y=True),
        n.matmul(x, n.constant(2, 5, 4), adj_x=True),
    ]


def transposed_convolutions(n):
    x = n.input(1, 4, 5, 6)
    return [
        n.transpose_conv(x, 4, (2, 2), (2, 2), VALID),
        n.transpose_conv(x, 5, (3, 4), (2, 2), SAME, act=RELU),
        n.transpose_conv(x, 3, (3, 3), (2, 1), VALID, has_bias=False),
        n.transpose_conv(x, 3, (3, 1), (2, 3), SAME, less=1),
    ]


def pools(n):
    x = n.input(2, 7, 6, 5)
    return [
        n.pool("MAX", x, (3, 2), (2, 2), SAME),
        n.pool("MAX", x, (2, 2), act=RELU_N1_TO_1),
        n.pool("AVERAGE", x, (2, 2), (2, 1)),
        n.pool("AVERAGE", x, (3, 4), (1, 2), SAME, RELU6),
        n.pool("AVERAGE", x, (7, 6)),
        n.pool("AVERAGE", n.input(1, 8, 4, 4), (2, 2), padding=SAME),
    ]


def reductions(n):
    x = n.input(2, 7, 6, 5)
    return [
        n.reduce("MEAN", x, [1, 2], keep=True),
        n.reduce("MEAN", x, [-1]),
        n.reduce("SUM", x, [1]),
        n.reduce("REDUCE_MAX", x, [2, 1]),
    ]


def sums(n):
    x, y = n.input(2, 5, 4, 9), n.input(2, 5, 4, 9)
    others = [y, n.input(9), n.input(2, 5, 4, 1), n.input(5, 1, 9), n.constant(9), n.constant()]
    same_scale = n.op("ADD", [x, n.input(*x.shape, scale=x.scale)], n.tensor(x.shape, x.scale), "Add")
    return [
        *(n.binary("ADD", x, other, RELU * (other is y)) for other in others),
        n.binary("ADD", n.input(6, 1), n.input(1, 7)),
        n.binary("ADD", x, x),
        same_scale,
    ]


def differences(n):
    x = n.input(3, 4, 9)
    return [n.binary("SUB", x, n.input(3, 4, 9)), n.binary("SUB", n.constant(9), x), n.binary("SUB", n.constant(1), x)]


def multiplications(n):
    x, y = n.input(2, 5, 4, 9), n.input(2, 5, 4, 9)
    others = [y, x, n.input(2, 1, 1, 9), n.input(2, 5, 4, 1), n.constant(9), n.constant(1)]
    return [
        *(n.binary("MUL", x, other, RELU * (other is y)) for other in others),
        n.binary("MUL", n.input(6, 1), n.input(1, 7)),
        n.binary("PRELU", x, n.constant(1, 1, 9)),
    ]


def comparisons(n):
    x = n.input(4, 9)
    return [
        n.binary("MAXIMUM", x, n.input(4, 9, scale=x.scale, zero_point=x.zero_point)),
        n.binary("MINIMUM", x, n.constant(1, scale=x.scale, zero_point=x.zero_point)),
        n.binary("SQUARED_DIFFERENCE", x, n.input(4, 1)),
        n.op("ARG_MAX", [x, [1]], n.tensor([4], dtype=np.int32), "ArgMax", outputType=2),
        n.op("ARG_MIN", [x, [0]], n.tensor([9], dtype=np.int32), "ArgMin", outputType=2),
    ]


def moves(n):
    x = n.input(1, 4, 6, 8)
    y = n.input(1, 4, 6, 3, scale=x.scale, zero_point=x.zero_point)
    halves = [n.like(x, (1, 4, 3, 8)) for _ in range(2)]
    masks = {"beginMask": 1, "endMask": 8, "shrinkAxisMask": 2}
    return [
        n.move("RESHAPE", x, [[-1, 16]], (12, 16)),
        n.move("RESHAPE", x, [], (24, 8), "Reshape", newShape=[24, 8]),
        n.move("SQUEEZE", x, [], (4, 6, 8), "Squeeze", squeezeDims=[0]),
        n.move("EXPAND_DIMS", x, [[-1]], (1, 4, 6, 8, 1)),
        n.move("TRANSPOSE", x, [[0, 3, 1, 2]], (1, 8, 4, 6)),
        n.move("CONCATENATION", x, [y], (1, 4, 6, 11), "Concatenation", axis=-1),
        n.move("PACK", x, [x], (1, 4, 2, 6, 8), "Pack", valuesCount=2, axis=2),
        *n.op("UNPACK", [y], [n.like(x, (1, 4, 6)) for _ in range(3)], "Unpack", num=3, axis=3),
        *n.op("SPLIT", [2, x], halves, "Split", numSplits=2),
        *n.op("SPLIT_V", [x, [-1, 3], 3], [n.like(x, (1, 4, 6, c)) for c in (5, 3)], "SplitV", numSplits=2),
        n.move("SLICE", x, [[0, 1, 2, 0], [1, 2, -1, 5]], (1, 2, 4, 5)),
        n.move("STRIDED_SLICE", x, [[5, -2, 5, 1], [1, 0, 0, 0], [1, 1, -2, 3]], (1, 3, 3), "StridedSlice", **masks),
        n.move("PAD", x, [[[0, 0], [1, 0], [2, 1], [0, 3]]], (1, 5, 9, 11)),
        n.move(
            "PADV2",
            x,
            [[[0, 0], [1, 0], [0, 0], [0, 0]], n.constant(1, scale=x.scale, zero_point=x.zero_point)],
            (1, 5, 6, 8),
        ),
        *(
            n.move("MIRROR_PAD", x, [[[0, 0], [1, 2], [3, 0], [0, 0]]], (1, 7, 9, 8), "MirrorPad", mode=m)
            for m in (0, 1)
        ),
        n.move("GATHER", x, [[5, 0, 0]], (1, 4, 3, 8), "Gather", axis=2),
        n.move("BROADCAST_TO", x, [[2, 4, 6, 8]], (2, 4, 6, 8)),
        n.op("SHAPE", [x], n.tensor([4], dtype=np.int32), "Shape", outType=2),
    ]


def resizes(n):
    x = n.input(1, 4, 6, 8)
    modes = {}, {"alignCorners": True}, {"halfPixelCenters": True}
    batches = n.move("SPACE_TO_BATCH_ND", x, [[2, 3], [[0, 0], [0, 0]]], (6, 2, 2, 8))
    return [
        *(n.move("RESIZE_NEAREST_NEIGHBOR", x, [[7, 4]], (1, 7, 4, 8), "ResizeNearestNeighbor", **m) for m in modes),
        n.move("DEPTH_TO_SPACE", x, [], (1, 8, 12, 2), "DepthToSpace", blockSize=2),
        n.move("SPACE_TO_DEPTH", x, [], (1, 2, 3, 32), "SpaceToDepth", blockSize=2),
        batches,
        n.move("BATCH_TO_SPACE_ND", batches, [[3, 2], [[1, 0], [0, 1]]], (1, 5, 3, 8)),
    ]


def interpolations(n):
    x = n.input(1, 4, 6, 3)
    modes = {}, {"alignCorners": True}, {"halfPixelCenters": True}
    return [
        n.move("RESIZE_BILINEAR", x, [s], (1, *s, 3), "ResizeBilinear", **m) for m in modes for s in ([8, 12], [7, 4])
    ]


def functions(n):
    x = n.input(256)
    names = "RELU", "RELU6", "LOGISTIC", "TANH", "HARD_SWISH", "ELU", "ABS"
    leaky = (n.unary("LEAKY_RELU", x, "LeakyRelu", alpha=alpha) for alpha in (0.1, -1.7))
    return [*(n.unary(name, x) for name in names), *leaky]


ON_THE_NPU = convolutions, products, signed_layers, transposed_convolutions, pools, reductions, sums, multiplications
ON_THE_HOST = {
    comparisons: {"MAXIMUM", "SQUARED_DIFFERENCE", "ARG_MAX", "ARG_MIN"},
    interpolations: {"RESIZE_BILINEAR"},
}


def slow(*groups):
    return [pytest.param(group, marks=pytest.mark.slow) for group in groups]


@pytest.mark.parametrize("group", ON_THE_NPU)
def test_on_the_npu(group, rng, tmp_path):
    net = Net(rng)
    assert check(net, group(net), tmp_path) == set()


@pytest.mark.parametrize("group", [differences, moves, *slow(resizes, *ON_THE_HOST)])
def test_wherever_it_runs(group, rng, tmp_path):
    net = Net(rng)
    assert check(net, group(net), tmp_path) >= ON_THE_HOST.get(group, set())


@pytest.mark.slow
@pytest.mark.parametrize("group", [*ON_THE_NPU, differences, functions])
@pytest.mark.parametrize(
    "options",
    [
        {"backend": "cpu"},
        {"target": "tile"},
        {"settings": {"dim": 2, "scratchpad_kib": 4, "accumulator_kib": 1, "bus_bits": 32}},
        {"settings": {"fixed_point_unit": False, "product_unit": False, "table_unit": False}},
    ],
    ids=["cpu", "tile", "small", "no units"],
)
def test_on_other_machines(group, options, rng, tmp_path):
    net = Net(rng)
    check(net, group(net), tmp_path, **options)


def test_tables_on_every_byte(rng, tmp_path):
    net = Net(rng)
    outputs = [y for _ in range(2) for y in functions(net)]
    outputs.append(net.op("QUANTIZE", [net.input(256)], net.tensor([256], dtype=np.uint8, zero_point=100)))
    outputs.append(net.op("RSQRT", [net.input(256, zero_point=-128)], net.tensor([256], zero_point=-128)))
    outputs += [net.unary("LOGISTIC", net.input(256, scale=scale)) for scale in (1e-4, 0.7, 5, 9)]
    assert check(net, outputs, tmp_path, inputs=[EVERY_BYTE.view(np.int8)] * 8) == set()


def test_sums_and_products_of_every_pair(rng, tmp_path):
    net = Net(rng)
    a, b = net.input(256, 256), net.input(256, 256)
    pairs = [np.array(side, order="C") for side in np.meshgrid(*[EVERY_BYTE.view(np.int8)] * 2)]
    check(net, [net.binary(name, a, b) for name in ("ADD", "SUB", "MUL")], tmp_path, inputs=pairs)


def test_softmax_is_within_a_step(rng, tmp_path):
    net = Net(rng)
    outputs = [
        net.unary("SOFTMAX", net.input(3, 7, n), "Softmax", beta=beta) for n, beta in ((2, 1), (12, 2.5), (300, 1))
    ]
    assert check(net, outputs, tmp_path, steps=1) == set()


def test_float_ends_round_halves_away_from_zero(rng, tmp_path):
    net = Net(rng)
    x = net.op("QUANTIZE", [net.input(1, 700, dtype=np.float32)], net.tensor([1, 700], scale=1 / 8))
    y = net.op("DEQUANTIZE", [x], net.tensor(x.shape, dtype=np.float32))
    inputs = [np.arange(-350, 350, dtype=np.float32)[None] / 16]
    assert check(net, [y, net.dense(x, 5)], tmp_path, inputs=inputs) == {"QUANTIZE", "DEQUANTIZE"}


def test_operators_that_only_litert_has(rng, tmp_path):
    net = Net(rng)
    x = net.input(256)
    outputs = [net.unary(name, x) for name in ("RELU_N1_TO_1", "RELU_0_TO_1", "EXP")]
    outputs += [net.unary("GELU", x, "Gelu", approximate=approximate) for approximate in (False, True)]
    outputs.append(net.move("TILE", x, [[2]], [512]))
    # TFLite Micro has this operator, but pads with a byte that it never sets.
    rows = net.move("RESHAPE", x, [[1, 32, 8]], (1, 32, 8))
    outputs.append(net.move("SPACE_TO_BATCH_ND", rows, [[3], [[1, 3]]], (3, 12, 8)))
    check(net, outputs, tmp_path, oracle=litert, inputs=[EVERY_BYTE.view(np.int8)])


def unsigned_others(n):
    x, y = n.input(1, 4, 16, 4), n.input(1, 4, 16, 2)
    joined = n.op("CONCATENATION", [x, y], n.tensor((1, 4, 16, 6)), "Concatenation", axis=3)
    return [joined, *(n.unary(name, x) for name in ("RELU", "RELU6", "LOGISTIC", "TANH", "HARD_SWISH"))]


@pytest.mark.parametrize(
    "group", [convolutions, products, *slow(pools, unsigned_others, sums, differences, multiplications, reductions)]
)
def test_unsigned_models(group, rng, tmp_path):
    net = Net(rng, np.uint8)
    check(net, group(net), tmp_path, oracle=litert)


def float_only(n):
    x, y = n.input(3, 8), n.input(3, 8)
    positive = n.unary("EXP", x)
    return [
        *(n.unary(name, x) for name in ("CEIL", "COS", "FLOOR", "LOG_SOFTMAX", "NEG", "ROUND", "SIN", "SQUARE")),
        *(n.unary(name, positive) for name in ("LOG", "SQRT", "RSQRT")),
        *(n.unary("GELU", x, "Gelu", approximate=approximate) for approximate in (False, True)),
        n.unary("SOFTMAX", x, "Softmax", beta=2),
        n.unary("L2_NORMALIZATION", x, "L2Norm"),
        n.reduce("REDUCE_MIN", x, [0]),
        n.reduce("REDUCE_PROD", x, [1]),
        n.op("FILL", [[2, 3], n.constant()], n.like(x, (2, 3))),
        n.binary("DIV", x, positive),
        n.binary("POW", positive, y),
        n.op("ADD_N", [x, y, x], n.like(x)),
        n.op("CAST", [n.op("CAST", [x], n.tensor(x.shape, dtype=np.int32))], n.like(x)),
        n.op("EMBEDDING_LOOKUP", [[2, 0], x], n.like(x, (2, 8))),
        n.op("DEQUANTIZE", [n.tensor([2], dtype=np.float16, data=[0.1, 3])], n.like(x, [2])),
    ]


@pytest.mark.parametrize(
    "group",
    [products, *slow(convolutions, *ON_THE_NPU[2:], *ON_THE_HOST, differences, moves, resizes, functions, float_only)],
)
def test_float_models(group, rng, tmp_path):
    net = Net(rng, np.float32)
    check(net, group(net), tmp_path, oracle=litert if group in (float_only, signed_layers) else micro)


def test_the_manual_lists_every_operator():
    table = (
        (Path(__file__).parents[4] / "docs/tflite.md").read_text().partition("## Operators")[2].partition("\n## ")[0]
    )
    first_cells = "".join(re.findall(r"^\|[^|]*", table, re.MULTILINE))
    assert set(re.findall(r"`([A-Z_0-9]+)`", first_cells)) == set(OPERATORS)
