"""Random networks against TFLite Micro, and the commands on a TFLite file."""

import json
import os

import numpy as np
import pytest

import systolab
from systolab.api.runner import Runner
from systolab.errors import CheckError, InputError
from tests.compiler.frontends.tflite.models import SAME, VALID, Net, check, micro

EXAMPLES = int(os.environ.get("SYSTOLAB_TEST_EXAMPLES", 10))


def random_network(net, blocks):
    """A CNN whose blocks, sizes and quantization all come from the net's generator. Returns its outputs."""

    def one_of(*choices):
        return choices[net.rng.integers(len(choices))]

    def number(most):
        return int(net.rng.integers(1, most + 1))

    def window(x):
        kernel, stride = [number(min(4, length)) for length in x.shape[1:3]], (one_of(1, 1, 2), one_of(1, 1, 3))
        return {"kernel": kernel, "stride": stride, "padding": one_of(SAME, SAME, VALID), "act": one_of(0, 0, 1, 3)}

    def activated(x):
        return net.unary(one_of("HARD_SWISH", "TANH", "RELU", "LOGISTIC"), x)

    def gated(x):
        gate = net.unary("LOGISTIC", net.conv(net.reduce("MEAN", x, [1, 2], keep=True), x.shape[3], (1, 1)))
        return net.binary("MUL", *one_of((x, gate), (gate, x)))

    def joined(x):
        other = net.pool("MAX", x, (2, 2), padding=SAME)
        return net.move("CONCATENATION", x, [other], (*x.shape[:3], 2 * x.shape[3]), "Concatenation", axis=3)

    kinds = (
        lambda x: net.conv(x, number(40), per_channel=one_of(True, False), **window(x)),
        lambda x: net.conv(x, None, **window(x)),
        lambda x: activated(net.conv(x, number(40), (1, 1), per_channel=one_of(True, False))),
        lambda x: net.pool(one_of("MAX", "AVERAGE"), x, **window(x)),
        lambda x: net.binary(one_of("ADD", "MUL"), x, net.conv(x, x.shape[3], per_channel=one_of(True, False))),
        lambda x: activated(net.binary(one_of("ADD", "MUL"), x, net.constant(x.shape[3]), one_of(0, 1))),
        gated,
        joined,
    )
    x = net.input(one_of(1, 1, 2), 4 + number(14), 4 + number(14), number(20))
    for _ in range(blocks):
        x = one_of(*kinds)(x)
    return [x, net.dense(x, number(20))]


@pytest.mark.parametrize("example", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, EXAMPLES))])
def test_a_random_network(example, rng, tmp_path):
    net = Net(rng)
    assert check(net, random_network(net, 6), tmp_path) == set()


@pytest.mark.slow
def test_a_random_network_on_the_rtl(rng, tmp_path):
    net = Net(rng)
    assert check(net, random_network(net, 12), tmp_path, backend="verilator") == set()


def encoder(net, tokens, heads, depth):
    """Attention and a layer norm, as the converter spells them."""
    width = heads * depth
    x = net.input(1, tokens, width)

    def split(order):
        parts = net.move("RESHAPE", net.dense(x, width, keep=True), [[1, -1, heads, depth]], (1, tokens, heads, depth))
        return net.move("TRANSPOSE", parts, [order], [parts.shape[axis] for axis in order])

    logits = net.binary("MUL", net.matmul(split([0, 2, 1, 3]), split([0, 2, 3, 1])), net.constant())
    mixed = net.matmul(logits, split([0, 2, 1, 3]))
    mixed = net.move("TRANSPOSE", mixed, [[0, 2, 1, 3]], (1, tokens, heads, depth))
    y = net.binary("ADD", x, net.dense(net.move("RESHAPE", mixed, [list(x.shape)], x.shape), width, keep=True))
    mean = net.reduce("MEAN", y, [2], keep=True)
    squares = net.binary("SQUARED_DIFFERENCE", y, mean)
    variance = net.op("MEAN", [squares, [2]], net.tensor(mean.shape, squares.scale, -128), "Reducer", keepDims=True)
    gain = net.binary("MUL", net.unary("RSQRT", variance), net.constant(width))
    shift = net.binary("SUB", net.constant(width), net.binary("MUL", mean, gain))
    return net.binary("ADD", net.binary("MUL", y, gain), shift)


@pytest.mark.slow
def test_an_encoder(rng, tmp_path):
    """It leaves out the softmax, whose one step would spread."""
    net = Net(rng)
    on_the_host = check(net, encoder(net, 10, 2, 8), tmp_path)
    assert on_the_host <= {"SQUARED_DIFFERENCE", "SUB", "copy from DMA memory", "copy to DMA memory"}


def test_the_file_decides_the_rank_of_a_fully_connected_layer(rng, tmp_path):
    net = Net(rng)
    y = net.dense(net.input(2, 3, 7), 4, keep=True)
    net.graph.operators[0].builtinOptions.keepNumDims = False
    check(net, y, tmp_path, backend="cpu")


def test_the_report_names_operators_and_counts_only_layers(rng, tmp_path):
    net = Net(rng)
    x = net.conv(net.input(1, 4, 4, 3), 5)
    net.graph.tensors[x.index].name = "block/relu;block/conv"
    y = net.binary("MUL", x, net.constant(5))
    report = systolab.compile(net.saved(y, tmp_path / "m.tflite"), "npu", backend="model").run().report
    rows = [(op.name, op.location, op.macs) for op in report.ops]
    assert rows == [("CONV_2D", "block/relu", 4 * 4 * 5 * 27), ("MUL", f"t{y.index}", 0)]


def test_an_open_batch_takes_the_size_of_the_inputs(rng, tmp_path):
    net = Net(rng)
    y = net.dense(net.input(1, 6), 4)
    net.graph.tensors[0].shapeSignature = [-1, 6]
    path, rows = net.saved(y, tmp_path / "m.tflite"), rng.integers(-128, 128, (3, 6), np.int8)
    assert systolab.compile(path, backend="cpu").signature.inputs[0].shape == (1, 6)
    (got,) = systolab.compile(path, backend="cpu", example_inputs=[rows]).run([rows]).outputs.values()
    np.testing.assert_array_equal(got, [micro(path, [row[None]], 1)[0][0] for row in rows])


def test_weights_of_four_bits(rng, tmp_path):
    net = Net(rng)
    y = net.dense(net.input(2, 7), 3)
    net.graph.tensors[1].type = 17
    net.model.buffers[1].data = net.model.buffers[1].data[:11]
    net.graph.tensors[y.index].quantization.scale /= 8
    check(net, y, tmp_path, backend="cpu")


def test_bytes_at_the_ends_round_as_tflite_does(rng, tmp_path):
    net = Net(rng)
    x = net.op("QUANTIZE", [net.input(1, 64, dtype=np.float32)], net.tensor([1, 64], scale=1 / 8))
    y = net.op("DEQUANTIZE", [net.unary("ABS", x)], net.tensor(x.shape, dtype=np.float32))
    inputs = [np.arange(-32, 32, dtype=np.float32)[None] / 16]
    assert check(net, y, tmp_path, inputs=inputs, byte_io=True) == set()


def test_check_with_tflite_micro_allows_a_step_only_after_a_softmax(rng, tmp_path, monkeypatch):
    net = Net(rng)
    logits = net.dense(net.input(1, 9), 4)
    path = net.saved([logits, net.unary("SOFTMAX", logits, "Softmax", beta=1)], tmp_path / "m.tflite")
    program, run = systolab.compile(path, backend="cpu"), Runner.run
    checked = json.loads(program.run(check_with="tflite-micro").report.model_dump_json())["checked_with"]
    assert [(output["allowed_steps"], output["beyond"]) for output in checked["outputs"]] == [(0, 0), (1, 0)]

    def spoiled(*arguments):
        result = run(*arguments)
        result.outputs[f"t{logits.index}"][0, 0] ^= 1
        return result

    monkeypatch.setattr(Runner, "run", spoiled)
    with pytest.raises(CheckError, match=f"t{logits.index}"):
        program.run(check_with="tflite-micro")


def test_check_with_tflite_micro_refuses_what_that_cannot_run(rng, tmp_path):
    net = Net(rng)
    path = net.saved(net.unary("RELU_N1_TO_1", net.input(4)), tmp_path / "m.tflite")
    with pytest.raises(InputError, match="tflite-micro cannot run it"):
        systolab.compile(path, backend="cpu").run(check_with="tflite-micro")
