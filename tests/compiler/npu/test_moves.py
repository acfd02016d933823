"""Moves around layers give the right bytes, stay on the npu, and cost a pass only where no address can do."""

import numpy as np
import pytest
from numpy import float32, int8, uint8

import systolab
from systolab.compiler.npu.moves.boxes import boxes
from tests.compiler.frontends.harness import check, function, wide
from tests.compiler.frontends.onnx.models import MACHINES, Model, Quantization, assert_close, on_host
from tests.compiler.npu.move_graphs import MoveGraphs
from tests.conftest import SEED

NPU = MACHINES[2]
UNIT = float32(1), int8(0)
MOVES = {"Concat", "Gather", "Pad", "Resize", "Slice", "Split", "Transpose"}


def assert_exact(model, result):
    for name, expected in model.expected(optimize=False).items():
        assert_close(result.outputs[name], expected, name=name)


def copies(report):
    """The moves that have layers of their own."""
    return [op.name for op in report.ops if op.name in MOVES and "schedule" in op.model_extra]


def dense(model, x, inputs, outputs):
    weights = model.array((inputs, outputs), int8) // 2, float32(1 / 40 / inputs**0.5), int8(0)
    return model.node("QLinearMatMul", x, *UNIT, *weights, *UNIT)


def test_boxes_hold_each_pair_once(rng):
    for _ in range(200):
        sources = np.arange(rng.integers(1, 60) * 12).reshape(-1, 4, 3).transpose(rng.permutation(3))
        sources = sources.take(rng.integers(0, sources.shape[1], rng.integers(1, 7)), 1).ravel()
        targets = np.flatnonzero(rng.random(sources.size) < rng.choice([0.5, 0.95, 1]))
        pairs = []
        for box in boxes(targets, sources[targets]) if targets.size else ():
            steps = np.array([loop[1:] for loop in box.loops], int).reshape(-1, 2)
            pairs += [tuple(at @ steps + (box.target, box.source)) for at in np.ndindex(*(n for n, *_ in box.loops))]
        assert sorted(pairs) == list(zip(targets, sources[targets], strict=True))


@pytest.mark.parametrize("number", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 30))])
def test_generated_chains(number, tmp_path):
    model = MoveGraphs([SEED, number], 5)
    path, dim = model.save(tmp_path), (16, 4, 32)[number % 3]
    result = systolab.compile(path, "npu", backend="model", settings={"dim": dim}).run(model.feeds)
    assert_exact(model, result)
    assert not [op for op in result.report.ops if op.name == "copy to DMA memory" and op.location not in model.feeds]


@pytest.mark.parametrize("batch", [1, 2])
def test_a_vision_transformers_moves_are_addresses(batch, tmp_path):
    """Only the class token is copied. Q, K and V are parts of one product."""
    model, tokens, heads, width = Model(), 10, 3, 24
    filters = model.array((width, 3, 4, 4), int8) // 2, float32(0.004), int8(0)
    x = model.node("QLinearConv", model.input([batch, 3, 12, 12], int8), *UNIT, *filters, *UNIT, strides=[4, 4])
    x = model.node("Transpose", model.node("Reshape", x, [batch, width, -1]), perm=[0, 2, 1])
    x = model.node("Concat", model.array((1, 1, width), int8).repeat(batch, 0), x, axis=1)
    qkv = model.node("Reshape", dense(model, x, width, 3 * width), [batch, tokens, 3, heads, -1])
    qkv = model.node("Transpose", qkv, perm=[2, 0, 3, 1, 4])
    q, k, v = (model.node("Gather", qkv, index) for index in range(3))
    coarse = float32(150), int8(0)
    scores = model.node("QLinearMatMul", q, *UNIT, model.node("Transpose", k, perm=[0, 1, 3, 2]), *UNIT, *coarse)
    x = model.node("Transpose", model.node("QLinearMatMul", scores, *UNIT, v, *UNIT, *coarse), perm=[0, 2, 1, 3])
    x = dense(model, model.node("Reshape", x, [batch, tokens, width]), width, width)
    result = model.output(dense(model, model.node("Gather", x, 0, axis=1), width, 5)).run(tmp_path, NPU)
    assert_exact(model, result)
    assert copies(result.report) == ["Concat"]
    assert [op.location for op in result.report.ops if op.placement == "host"] == ["input0"]


def test_growing_concatenations_and_shuffles_are_addresses(tmp_path):
    model = Model()
    x = dense(model, model.input([20, 8], int8), 8, 12)
    for channels in (12, 18, 24):
        x = model.node("Concat", x, dense(model, x, channels, 6), axis=1)
    shuffled = model.node("Transpose", model.node("Reshape", x, [20, 3, 10]), perm=[0, 2, 1])
    result = model.output(dense(model, model.node("Reshape", shuffled, [20, 30]), 30, 7)).run(tmp_path, NPU)
    assert_exact(model, result)
    assert copies(result.report) == on_host(result.report) == []


def test_a_move_can_be_kept_on_the_host(tmp_path):
    model = Model()
    x = model.node("Slice", dense(model, model.input([20, 8], int8), 8, 12), [2], [9], [1], name="part")
    path = model.output(dense(model, x, 7, 5)).save(tmp_path)
    result = systolab.compile(path, "npu", backend="model", places={"part": "host"}).run(model.feeds)
    assert_exact(model, result)
    assert [op.reason for op in result.report.ops if op.name == "Slice"] == ["--place keeps it on the host"]


def test_an_irregular_gather_stays_on_the_host(tmp_path):
    model = Model()
    x = model.node("Gather", dense(model, model.input([900, 8], int8), 8, 8), model.random.permutation(900))
    result = model.output(dense(model, x, 8, 5)).run(tmp_path, NPU)
    assert_exact(model, result)
    (reason,) = [op.reason for op in result.report.ops if op.name == "Gather"]
    assert "irregular" in reason


def test_upstreams_operations(rng):
    source = function(
        "(%a: t<10x12xi8>, %b: t<12x40xi8>, %c: t<10x6xi8>) -> t<53x6xi32>",
        """
        %zeros = arith.constant dense<0> : t<10x40xi32>
        %scale = arith.constant dense<0.00390625> : t<f32>
        %sums = linalg.matmul ins(%a, %b : t<10x12xi8>, t<12x40xi8>) outs(%zeros : t<10x40xi32>) -> t<10x40xi32>
        %x = "standalone.requantize"(%sums, %scale) {clamp = array<i64: 0, -128, 127>}
            : (t<10x40xi32>, t<f32>) -> t<10x40xi8>
        %part = tensor.extract_slice %x[1, 3] [4, 10] [2, 1] : t<10x40xi8> to t<4x10xi8>
        %seven = arith.constant 7 : i8
        %padded = tensor.pad %part low[2, 0] high[7, 0] {
          ^bb0(%i: index, %j: index):
            tensor.yield %seven : i8
        } : t<4x10xi8> to t<13x10xi8>
        %empty = tensor.empty() : t<40x10xi8>
        %turned = linalg.transpose ins(%x : t<10x40xi8>) outs(%empty : t<40x10xi8>) permutation = [1, 0]
        %joined = tensor.concat dim(0) %padded, %turned : (t<13x10xi8>, t<40x10xi8>) -> t<53x10xi8>
        %more = arith.constant dense<0> : t<53x6xi32>
        %y = linalg.matmul ins(%joined, %c : t<53x10xi8>, t<10x6xi8>) outs(%more : t<53x6xi32>) -> t<53x6xi32>
        return %y : t<53x6xi32>
        """,
    )

    def reference(a, b, c):
        x = np.clip(np.rint(wide(a) @ wide(b) / 256), -128, 127).astype(np.int32)
        return np.concatenate([np.pad(x[1:9:2, 3:13], [(2, 7), (0, 0)], constant_values=7), x.T]) @ wide(c)

    assert on_host(check(source, reference, rng, target="npu", backend="model")) == []


@pytest.mark.parametrize("machine", [MACHINES[0], NPU], ids="-".join)
def test_transposed_convolutions_multiply_no_inserted_zeros(machine, tmp_path):
    model, given, wanted = Model(), Quantization(0.02, uint8(100)), Quantization(0.02, int8(-7))
    x, macs = model.dequantize(model.input([1, 6, 5, 4], uint8), given), 0
    for filters, kernel, attributes in [
        (5, 2, {"strides": [2, 2]}),
        (3, 4, {"strides": [2, 2], "pads": [1] * 4, "group": 2}),
        (1, 3, {"strides": [2, 1], "pads": [1] * 4, "output_padding": [1, 0], "group": 6}),
        (2, 2, {"strides": [3, 2], "dilations": [1, 2]}),
        (2, 3, {}),
    ]:
        weights, scales = model.weights([6, filters, kernel, kernel], axis=1)
        bias = model.bias(np.tile(scales, attributes.get("group", 1)) * float32(given.scale))
        y = model.node("Relu", model.node("ConvTranspose", x, weights, bias, **attributes))
        model.output(model.node("Transpose", model.quantize(y, wanted), perm=[0, 2, 3, 1]))
        macs += 6 * 5 * 4 * filters * kernel**2
    result = model.run(tmp_path, machine)
    for name, expected in model.expected(optimize=False).items():
        assert_close(result.outputs[name], expected, tolerance=1, name=name)
    assert result.report.macs.total == macs
    if machine == NPU:
        assert result.report.macs.accelerator == macs
        assert "ConvTranspose" not in on_host(result.report)


@pytest.mark.slow
def test_many_tiny_tiles_do_not_fill_the_drivers_map_of_hazards(tmp_path):
    model = MoveGraphs([6, 1], 5)
    path = model.save(tmp_path)
    result = systolab.compile(path, "npu").run(model.feeds)
    assert_exact(model, result)
    assert result.report.cycles == pytest.approx(systolab.estimate(path, "npu").predicted_cycles, rel=0.02)
