"""`--byte-io`: the entry takes and gives bytes, and a run still gives what the model does."""

import numpy as np
import pytest

import systolab
from tests.compiler.frontends.onnx.models import Model, Quantization, assert_close

IN, OUT = Quantization(0.02, np.uint8(131)), Quantization(0.03, np.int8(-7))


def convolution(perm=None, dtype=np.float32):
    """On an image of 2 × 3 × 6 × 5, which `perm` makes of the input."""
    m = Model()
    x = m.input(tuple(np.array([2, 3, 6, 5])[np.argsort(perm or range(4))].tolist()), dtype)
    x = m.node("Transpose", x, perm=perm) if perm else x
    x = m.rounded(x, IN) if dtype == np.float32 else m.dequantize(x, IN)
    return m, m.quantize(m.node("Conv", x, m.weights((4, 3, 3, 3))[0]), OUT)


def compiled(m, folder, **options):
    return systolab.compile(m.save(folder), "npu", backend="model", byte_io=True, **options)


@pytest.mark.parametrize("perm", [None, [0, 3, 1, 2], [3, 2, 1, 0]])
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
@pytest.mark.parametrize("tail", ["bytes", "floats", "flat"])
def test_nothing_is_left_on_the_host_and_the_results_stay(perm, dtype, tail, tmp_path):
    m, y = convolution(perm, dtype)
    y = y if tail == "bytes" else m.dequantize(y, OUT)
    m.output(m.node("Transpose", m.node("Flatten", y), perm=[1, 0]) if tail == "flat" else y)
    program = compiled(m, tmp_path)
    result = program.run(m.feeds, check=True)
    assert "host" not in [op.placement for op in result.report.ops]
    assert result.report.ops[-1].placement == "caller"
    assert program.signature.inputs[0].dtype == dtype
    assert (program.signature.inputs[0].at_entry.dtype, program.signature.inputs[0].at_entry.shape) == (
        np.uint8,
        (2, 6, 5, 3),
    )
    for name, expected in m.expected().items():
        assert_close(result.outputs[name], expected)


def test_the_caller_quantizes_odd_floats_as_the_program_does(tmp_path):
    m = Model()
    m.output(m.quantize(m.feed(np.float32([np.nan, np.inf, -np.inf, 3e38, 0.01, 0.03, 0.05, -0.0])), IN))
    inside = systolab.compile(m.save(tmp_path), backend="cpu")
    np.testing.assert_array_equal(compiled(m, tmp_path)(**m.feeds), inside(**m.feeds))


def test_an_input_that_is_also_used_as_floats_stays(tmp_path):
    m, y = convolution()
    m.output(y, m.node("Relu", "input0"))
    program = compiled(m, tmp_path)
    assert [port.conversion is None for port in (*program.signature.inputs, *program.signature.results)] == [
        True,
        False,
        True,
    ]
    for name, expected in m.expected().items():
        assert_close(program.run(m.feeds).outputs[name], expected)


def test_a_folder_and_an_estimate_keep_the_conversions(tmp_path):
    m, y = convolution()
    m.output(m.dequantize(y, OUT))
    compiled(m, tmp_path).save(tmp_path / "folder")
    (expected,) = m.expected().values()
    assert_close(systolab.load(tmp_path / "folder")(**m.feeds), expected)
    estimate = systolab.estimate(m.save(tmp_path), "npu", byte_io=True, example_inputs=m.feeds)
    assert [op.placement for op in estimate.ops] == ["caller", "accelerator", "caller"]


def test_a_c_driver_finds_the_scales_in_the_header(tmp_path):
    m, y = convolution()
    m.output(m.dequantize(y, OUT))
    (tmp_path / "main.c").write_text(
        '#include <stdio.h>\n#include "program.h"\nint main(void) { program_arg0 x;'
        'printf("%zu %a %d", sizeof *x.aligned, PROGRAM_ARG0_SCALE, PROGRAM_OUT0_ZERO_POINT); }'
    )
    size, scale, zero = compiled(m, tmp_path, driver=tmp_path / "main.c").run().stdout.split()
    assert (size, float.fromhex(scale), zero) == ("1", np.float32(IN.scale), "-7")
