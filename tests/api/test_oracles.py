"""`--check-with`."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

import systolab
from systolab.api.oracles.base import Expected, compare
from systolab.api.runner import Runner
from systolab.cli.main import app
from tests.compiler.frontends.onnx.models import Model, Quantization
from tests.programs import matmul

SCALE = 0.05


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    """One quantized layer, whose result is returned as floats and as bytes."""
    model, result = Model(), Quantization(SCALE, np.uint8(128))
    x = model.rounded(model.input((4, 16)), Quantization(0.03, np.uint8(120)))
    quantized = model.quantize(model.node("MatMul", x, model.weights((16, 8), axis=1)[0]), result)
    floats = model.node("Transpose", model.dequantize(quantized, result))
    return model.output(floats, quantized).save(tmp_path_factory.mktemp("oracle"))


@pytest.fixture(scope="module")
def program(path):
    return systolab.compile(path, backend="model")


def spoil(monkeypatch, steps):
    """Move three elements of the float output by `steps`, on every backend, as a fault in the importer would."""
    run = Runner.run

    def spoiled(*arguments):
        result = run(*arguments)
        name, array = next(iter(result.outputs.items()))
        array = array.copy()
        array.flat[:3] += steps * SCALE
        return replace(result, outputs=result.outputs | {name: array})

    monkeypatch.setattr(Runner, "run", spoiled)


def test_the_command_reports_each_output(path, tmp_path):
    flags = ["--backend", "model", "--check-with", "onnxruntime", "--report", str(tmp_path / "r.json")]
    output = CliRunner().invoke(app, ["run", str(path), *flags], catch_exceptions=False).output
    assert output.count("0 of 32 elements differ") == 2
    check = json.loads((tmp_path / "r.json").read_text())["checked_with"]
    assert check["oracle"] == "onnxruntime"
    assert [(each["steps"], each["allowed_steps"]) for each in check["outputs"]] == [(0, 1)] * 2


def test_a_difference_within_the_steps_is_counted(program, monkeypatch):
    spoil(monkeypatch, 1)
    assert "3 of 32 elements differ, by up to 1 step (1 allowed)" in str(program.run(check_with="onnxruntime").report)
    with pytest.raises(systolab.CheckError, match=r"1 step \(0 allowed\)"):
        program.run(check_with="onnxruntime", steps=0)


def test_a_difference_that_the_cpu_backend_shares_fails(program, monkeypatch):
    spoil(monkeypatch, -2)
    with pytest.raises(systolab.CheckError, match=r"against onnxruntime failed:\n.* 3 of 32 .* up to 2 steps"):
        program.run(check=True, check_with="onnxruntime")


@pytest.mark.parametrize(
    ("got", "want", "step", "differing", "beyond"),
    [
        (np.int8([-128, 5, 7]), np.int8([127, 6, 7]), 1.0, 2, 1),
        (np.int64([2**62 + 2]), np.int64([2**62]), 1.0, 1, 1),
        (np.float32([[0.2, 0.2]]), np.float32([[0, 0]]), np.array([0.1, 0.2]), 2, 1),
        (np.float32([np.nan, np.inf, 1]), np.float32([np.nan, np.inf, np.nan]), 0.5, 1, 1),
        (np.float32([100, 1e-4, 0.01]), np.float32([100, 0, 0]), None, 1, 1),
        (np.array(True), np.array(False), 1.0, 1, 0),
        (np.float32([]), np.float32([]), None, 0, 0),
    ],
)
def test_differences_are_counted_in_steps(got, want, step, differing, beyond):
    difference = compare("y", got, Expected(want, step, 1), 1e-5, None)
    assert (difference.differing, difference.beyond) == (differing, beyond)


def test_refusals(program, monkeypatch):
    with pytest.raises(systolab.InputError, match="no oracle 'numpy'"):
        program.run(check_with="numpy")
    with pytest.raises(systolab.InputError, match=r"as a \.onnx file"):
        systolab.compile(matmul(2, 2, 2), backend="cpu").run(check_with="onnxruntime")
    monkeypatch.setattr("systolab.api.oracles.onnxruntime.PACKAGE", "not_installed")
    with pytest.raises(systolab.ToolError, match=r"systolab\[onnxruntime\]"):
        program.run(check_with="onnxruntime")
