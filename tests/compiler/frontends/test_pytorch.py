import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
import torch.ao.quantization.fx._decomposed

import systolab
from systolab.errors import InputError
from tests.compiler.frontends.harness import check, offloaded

pytestmark = [pytest.mark.slow, pytest.mark.torch]


class Forward(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, a, b):
        return self.function(a, b)


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("weight", torch.arange(-60, 60, dtype=torch.int8).reshape(10, 12))
        self.head = torch.nn.Linear(10, 3)

    def forward(self, x):
        sums = torch._int_mm(x, self.weight.T)
        return self.head(torch.relu(sums * 0.001)).softmax(-1), sums


def on_arrays(module):
    def reference(*arrays):
        with torch.no_grad():
            result = module(*map(torch.from_numpy, arrays))
        return tuple(each.numpy() for each in result) if isinstance(result, tuple) else result.numpy()

    return reference


CASES = {
    "_int_mm": (torch._int_mm, ((20, 16), "i1"), ((16, 8), "i1"), ["aten._int_mm"]),
    "zero point": (lambda a, b: (a.int() - 128) @ b.int(), ((2, 5, 9), "u1"), ((9, 4), "i1"), ["aten.mm"]),
    "convolution": (
        lambda x, w: torch.conv2d(x.int() - 3, w.int(), stride=2, padding=1),
        *(((1, 3, 7, 7), "u1"), ((4, 3, 3, 3), "i1"), ["aten.convolution"]),
    ),
    "unsigned result": (torch.maximum, ((30,), "u1"), ((30,), "u1"), []),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_pytorch(case, rng):
    function, *arrays, on_array = CASES[case]
    module, examples = Forward(function), [np.zeros(*array) for array in arrays]
    assert offloaded(check(module, on_arrays(module), rng, backend="model", example_inputs=examples)) == on_array


class Quantized(torch.nn.Module):
    def __init__(self, inner, scale, zero_point):
        super().__init__()
        self.inner, self.result = inner, (scale, zero_point, -128, 127, torch.int8)

    def forward(self, x):
        floats = torch.ops.quantized_decomposed.dequantize_per_tensor(x, 0.05, 3, -128, 127, torch.int8)
        return torch.ops.quantized_decomposed.quantize_per_tensor(self.inner(floats), *self.result)


@pytest.mark.parametrize(
    "module",
    [
        Quantized(torch.nn.Softmax(-1), 1 / 256, -128),
        Quantized(torch.nn.LayerNorm((3, 20)), 0.03, 2),
        Quantized(torch.nn.RMSNorm(20), 0.03, 2),
    ],
    ids=["softmax", "layer norm", "rms norm"],
)
def test_a_quantized_softmax_or_norm_is_one_layer_within_a_step(module, rng):
    torch.manual_seed(int(rng.integers(2**31)))
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter)
    x = rng.integers(-128, 128, (2, 3, 20), np.int8)
    result = systolab.compile(module, "npu", backend="model", example_inputs=[x]).run([x], check=True)
    np.testing.assert_allclose(result.outputs["out0"], on_arrays(module)(x).astype(int), atol=1)
    assert [op.placement for op in result.report.ops] == ["accelerator"]


def test_an_exported_program_with_weights_and_a_dynamic_batch(rng):
    torch.manual_seed(int(rng.integers(2**31)))
    module, batch = Layer(), torch.export.Dim("batch")
    exported = torch.export.export(module, (torch.zeros(4, 12, dtype=torch.int8),), dynamic_shapes=[{0: batch}])
    report = check(exported, on_arrays(module), rng, backend="model", shapes=[(21, 12)], rtol=1e-4)
    (row,) = (op for op in report.ops if op.placement == "accelerator")
    assert (row.macs, row.location) == (21 * 12 * 10, f"{__file__}:{Layer.forward.__code__.co_firstlineno + 1}:1")


@pytest.mark.parametrize(
    ("function", "count", "message"),
    [
        (torch.add, 0, "needs example_inputs"),
        (lambda a, b: a if b.sum() > 0 else b, 2, "torch.export cannot trace the Forward"),
        (lambda a, b: a.add_(b), 2, "changes a in place"),
        (lambda a, b: torch.special.bessel_j0(a), 2, r"test_pytorch.py:\d+:1: error: .*aten"),
    ],
)
def test_refusals(function, count, message):
    with pytest.raises(InputError, match=message):
        systolab.compile(Forward(function), example_inputs=[np.eye(3, dtype=np.float32)] * count)


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[3] / "examples/frontends/pytorch.py"))["main"]("model")
    assert "aten._int_mm   accelerator" in capsys.readouterr().out
