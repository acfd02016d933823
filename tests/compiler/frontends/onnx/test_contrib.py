"""What ONNX Runtime's transformer optimizer and its weight quantizers write, held against ONNX Runtime."""

import ml_dtypes
import numpy as np
import pytest
from numpy import float16, float32, int8, int32, uint8

from tests.compiler.frontends.onnx.models import Model, assert_close
from tests.compiler.frontends.onnx.test_bad_input import message_of

BATCH, LENGTH, HIDDEN, HEADS, PAST = 2, 5, 8, 2, 3
SEQUENCES = [BATCH, LENGTH, HIDDEN]


def contrib(model, op, *operands, used=(0,), **attributes):
    """Add a node, and make those of its results that are `used` outputs. The others have no name."""
    model.node(f"com.microsoft.{op}", *operands, results=max(used) + 1, **attributes)
    names = model.nodes[-1].output
    names[:] = [name if position in used else "" for position, name in enumerate(names)]
    model.output(*filter(None, names))


def agrees(model, folder, tolerance=2e-5, machine=("tile", "cpu")):
    expected, result = model.expected(optimize=False), model.run(folder, machine)
    for node in model.nodes:
        for name in expected.keys() & node.output:
            assert_close(result.outputs[name], expected[name], tolerance, f"{node.name}: {name}")
    return result.report


def masks(model, total):
    """Lengths, ends and starts, a value for each key, and one for each query and key."""
    raw = [model.random.integers(0, 2, shape, int32) for shape in ([BATCH, total], [BATCH, LENGTH, total])]
    for mask in raw:
        mask[..., 0] = 1
    return [model.feed(mask) for mask in (int32([total, 3]), int32([4, total, 0, 2]), *raw)]


def test_attention(tmp_path):
    model = Model()
    x, weights, bias = model.input(SEQUENCES), model.array([HIDDEN, 3 * HIDDEN]) / 3, model.array([3 * HIDDEN])
    for mask in (None, *masks(model, LENGTH), model.feed(np.ones([BATCH, 1], int32))):
        contrib(model, "Attention", x, weights, bias, mask, num_heads=HEADS)
    past = model.input([2, BATCH, HEADS, PAST, HIDDEN // HEADS])
    for mask in (None, *masks(model, PAST + LENGTH)):
        contrib(model, "Attention", x, weights, bias, mask, past, used=(0, 1), num_heads=HEADS, unidirectional=1)
    mask, added = masks(model, LENGTH)[2], model.input([1, HEADS, LENGTH, LENGTH])
    contrib(model, "Attention", x, weights, bias, mask, None, added, num_heads=HEADS, scale=0.3, mask_filter_value=-2.0)
    contrib(model, "Attention", x, weights, bias, num_heads=HEADS, qkv_hidden_sizes=[6, 6, 12], do_rotary=0)
    agrees(model, tmp_path)


def test_multi_head_attention_and_rotary_embedding(tmp_path):
    model = Model()
    query, key, value = (model.input(SEQUENCES) for _ in range(3))
    bias, split = model.array([3 * HIDDEN]), [model.input([BATCH, HEADS, PAST, HIDDEN // HEADS]) for _ in range(2)]
    for mask in (None, *masks(model, LENGTH)[::2]):
        contrib(model, "MultiHeadAttention", query, key, value, bias, mask, num_heads=HEADS)
    contrib(model, "MultiHeadAttention", query, *split, bias, num_heads=HEADS)
    rest = None, None, model.input([BATCH, 1, LENGTH, PAST + LENGTH]), *split
    contrib(model, "MultiHeadAttention", query, key, value, *rest, used=(0, 1, 2), num_heads=HEADS, unidirectional=1)

    caches = model.array([12, 2]), model.array([12, 2])
    each, first = model.feed(model.random.integers(0, 12, [BATCH, LENGTH])), model.feed(np.int64([4]))
    contrib(model, "RotaryEmbedding", query, each, *caches)
    contrib(model, "RotaryEmbedding", split[0], first, *caches, interleaved=1)
    contrib(model, "RotaryEmbedding", query, first, *caches, interleaved=1, num_heads=1, rotary_embedding_dim=4)
    agrees(model, tmp_path)


@pytest.mark.parametrize("target", [pytest.param("tile", marks=pytest.mark.slow), "npu"])
def test_quantized_attention_projects_on_the_array(target, tmp_path):
    model = Model()
    x, bias, columns = model.input(SEQUENCES, uint8), model.array([3 * HIDDEN]), 3 * HIDDEN
    scale, zero_point, mask = model.feed(np.array(0.02, float32)), uint8(120), masks(model, LENGTH)[2]
    weights = model.array([HIDDEN, columns], int8) // 2
    contrib(model, "QAttention", x, weights, bias, scale, float32(0.004), mask, zero_point, int8(0), num_heads=HEADS)
    scales, zero_points = np.linspace(0.001, 0.003, columns, dtype=float32), model.array([columns], uint8)
    operands = model.array([HIDDEN, columns], uint8), bias, scale, scales, None, zero_point, zero_points
    past = model.input([2, BATCH, HEADS, PAST, HIDDEN // HEADS])
    contrib(model, "QAttention", x, *operands, past, used=(0, 1), num_heads=HEADS, unidirectional=1)
    report = agrees(model, tmp_path, machine=(target, "model"))
    assert report.macs.accelerator == 2 * BATCH * LENGTH * HIDDEN * columns


def test_normalizations(tmp_path):
    model = Model(opset=12)
    x, skip = model.input(SEQUENCES), model.input(SEQUENCES)
    gamma, beta, bias = (model.array([HIDDEN]) for _ in range(3))
    contrib(model, "SkipLayerNormalization", x, skip, gamma, beta, bias, used=(0, 3), epsilon=0.1)
    contrib(model, "SkipLayerNormalization", x, model.input(SEQUENCES[1:]), gamma)
    contrib(model, "SkipSimplifiedLayerNormalization", x, skip, gamma, bias, used=(0, 3))
    model.output(model.node("SimplifiedLayerNormalization", x, gamma, epsilon=0.1, axis=-1, stash_type=1))
    model.output(model.node("LayerNormalization", x, gamma, beta, epsilon=0.1))

    words, segments, positions = (model.feed(model.random.integers(0, n, [BATCH, LENGTH], int32)) for n in (9, 2, 7))
    mask, tables = model.feed(np.tri(BATCH, LENGTH, 2, int32)), [model.array([rows, HIDDEN]) for rows in (9, 7, 2)]
    contrib(model, "EmbedLayerNormalization", words, segments, *tables, gamma, beta, mask, used=(0, 1))
    operands = words, None, *tables[:2], None, gamma, beta, None, positions
    contrib(model, "EmbedLayerNormalization", *operands, used=(0, 1, 2), epsilon=0.1)
    integers = [model.array(array.shape, uint8) for array in (*tables, gamma, beta)]
    parameters = *float32([0.01, 0.02, 0.03, 0.015, 0.025]), *uint8([100, 110, 120, 130, 140])
    contrib(model, "QEmbedLayerNormalization", words, segments, *integers, mask, *parameters, used=(0, 1))
    agrees(model, tmp_path)


def test_activations_and_fused_layers(tmp_path):
    model = Model()
    x, bias = model.feed(model.array(SEQUENCES) * 3), model.array([HIDDEN])
    for op, *operands in [("Gelu",), ("BiasGelu", bias), ("FastGelu",), ("FastGelu", bias), ("QuickGelu",)]:
        contrib(model, op, x, *operands)
    contrib(model, "FusedMatMul", x, x, transB=1, alpha=0.25)
    contrib(model, "FusedMatMul", x, model.array([LENGTH, BATCH, 3]), transA=1, transBatchA=1)
    operands = model.input([3, HIDDEN]), model.array([HIDDEN, HIDDEN]), bias
    contrib(model, "FusedGemm", *operands, transB=1, activation="LeakyRelu", activation_alpha=0.2)
    operands = model.input([1, 2, 4, 4]), model.array([3, 2, 2, 2]), model.array([3])
    contrib(model, "FusedConv", *operands, model.input([1, 3, 3, 3]), activation="Relu")
    contrib(model, "FusedConv", *operands, activation="HardSigmoid", activation_params=[0.3, 0.4])
    agrees(model, tmp_path)


def test_float16_is_rounded_once(tmp_path):
    """The squares of these numbers are beyond float16."""
    model = Model()
    x, gamma = model.array(SEQUENCES, float16) * float16(400), model.array([HIDDEN], float16)
    contrib(model, "SkipLayerNormalization", model.feed(x), model.feed(x), gamma)
    wide = x.astype(np.float64)
    expected = (wide - wide.mean(-1, keepdims=True)) / wide.std(-1, keepdims=True) * gamma
    assert_close(model.run(tmp_path).outputs[model.outputs[0]], expected.astype(float16), 1e-3)


def test_matmul_nbits(tmp_path):
    model, columns = Model(), 5
    for bits, depth, block in [(4, 40, 16), (4, 32, 32), (8, 40, 16), (2, 80, 16)]:
        blocks, x = -(-depth // block), model.input([2, 3, depth])
        weights = model.array([columns, blocks, block * bits // 8], uint8)
        scales = model.array([columns, blocks]) / 2**bits
        packed = model.array([columns, -(-blocks * bits // 8)], uint8)
        choices = [[scales.ravel()], [scales, packed], [scales, packed.ravel(), None, model.array([columns])]]
        if bits == 4:
            groups = model.random.permutation(np.arange(blocks * block, dtype=int32) // block)
            floats = model.array([columns, blocks]) + 8
            choices += [[scales, floats], [scales, floats, groups[:depth]], [scales, None, groups]]
        for operands in choices:
            contrib(model, "MatMulNBits", x, weights, *operands, K=depth, N=columns, bits=bits, block_size=block)
    agrees(model, tmp_path)


def test_packed_zero_points_follow_g_idx(tmp_path):
    """ONNX Runtime's kernel drops them when there is a `g_idx`, so the operator's formula is the oracle here."""
    model, groups = Model(), np.arange(32, dtype=int32) % 2
    operands = np.full([1, 2, 8], 0x99, uint8), float32([[2, 3]]), uint8([[0x51]]), groups
    contrib(model, "MatMulNBits", model.feed(np.eye(32, dtype=float32)), *operands, K=32, N=1, block_size=16)
    expected = float32([(9 - 1) * 2, (9 - 5) * 3])[groups, None]
    assert_close(model.run(tmp_path).outputs[model.outputs[0]], expected)


@pytest.mark.parametrize("dtype", [pytest.param(ml_dtypes.int4, marks=pytest.mark.slow), ml_dtypes.uint4])
def test_four_bit_weights_in_blocks(dtype, tmp_path):
    model = Model(opset=21)

    def nibbles(*shape):
        return model.array(shape, uint8).astype(dtype)

    x, words = model.input([3, 40]), model.feed(np.int64([[3, -1], [0, 5]]))
    for axis, block, shape in [(0, 16, [3, 6]), (1, 4, [40, 2]), (0, 64, [1, 6])]:
        for zero_points in (nibbles(*shape), None):
            operands = nibbles(40, 6), model.array(shape) / 8, zero_points
            model.output(
                model.node("MatMul", x, model.node("DequantizeLinear", *operands, axis=axis, block_size=block))
            )
    for zero_points in (nibbles(6, 3), None):
        contrib(model, "GatherBlockQuantized", nibbles(6, 40), words, model.array([6, 3]), zero_points, block_size=16)
    contrib(model, "GatherBlockQuantized", nibbles(40, 6), words, model.array([3, 6]), block_size=16, quantize_axis=0)
    for zero_points in (model.array([6, 2], uint8), None):
        operands = model.array([6, 24], uint8), words, model.array([6, 3]), zero_points
        contrib(model, "GatherBlockQuantized", *operands, block_size=16, bits=4)
    agrees(model, tmp_path)


WEIGHTS = np.ones([HIDDEN, 3 * HIDDEN], float32), np.ones(3 * HIDDEN, float32)
PACKED = np.ones([1, 1, 8], uint8), np.ones(1, float32)
NBITS = {"K": HIDDEN, "N": 1, "block_size": 16}


@pytest.mark.parametrize(
    ("op", "operands", "attributes", "words"),
    [
        ("Attention", WEIGHTS, {"num_heads": 2, "do_rotary": 1}, "Attention with `do_rotary`: node 'bad'"),
        ("Attention", WEIGHTS, {"num_heads": 2, "past_present_share_buffer": 1}, "with `past_present_share_buffer`"),
        ("Attention", [*WEIGHTS, np.ones([2, 1, 5, 5], int32)], {"num_heads": 2}, "with a mask of shape [2, 1, 5, 5]"),
        ("Attention", [*WEIGHTS, np.ones([2, 4], int32)], {"num_heads": 2}, "its `mask` has the shape [2, 4]"),
        ("Attention", WEIGHTS, {"num_heads": 3}, "no batch of sequences with 3 heads"),
        ("Attention", WEIGHTS, {}, "needs a positive integer for `num_heads`"),
        ("FastGelu", [], {"colour": 1}, "FastGelu with `colour`"),
        ("MatMulNBits", PACKED, {**NBITS, "bits": 3}, "with `bits` = 3"),
        ("MatMulNBits", PACKED, {**NBITS, "weight_prepacked": 1}, "with `weight_prepacked`"),
        ("MatMulNBits", PACKED, {**NBITS, "N": 2}, "'bad' is invalid"),
    ],
)
def test_refusals_name_their_cause(op, operands, attributes, words, tmp_path):
    model = Model()
    contrib(model, op, model.input(SEQUENCES), *operands, name="bad", **attributes)
    assert words in message_of(model.save(tmp_path))


@pytest.mark.parametrize("domain", ["qonnx.custom_op.general", "finn.custom_op.general", "onnx.brevitas"])
def test_a_qonnx_model_is_told_to_export_as_qcdq(domain, tmp_path):
    model = Model()
    model.output(model.node(f"{domain}.Quant", model.input([4]), float32(0.1), float32(0), float32(4), signed=1))
    assert "Export it as QCDQ" in message_of(model.save(tmp_path))
