"""A fault of the compiler's own ends in a short message, whose advice works."""

import os
import re
import shlex
from pathlib import Path

import pytest
from onnx import parser, save

import systolab
from systolab.compiler.frontends.onnx.emit import torch_lowering
from tests.compiler.frontends.harness import check, function, wide

TWO_MATMULS = function(
    "(%a: t<8x8xi8>, %b: t<8x8xi8>, %c: t<8x8xi32>) -> t<8x8xi32>",
    """%p = linalg.matmul ins(%a, %b : t<8x8xi8>, t<8x8xi8>) outs(%c : t<8x8xi32>) -> t<8x8xi32>
%r = linalg.matmul ins(%b, %a : t<8x8xi8>, t<8x8xi8>) outs(%p : t<8x8xi32>) -> t<8x8xi32>
return %r : t<8x8xi32>""",
)


def sums(a, b, c):
    return c + wide(a) @ b + wide(b) @ a


def fail(*_, **__):
    raise ValueError("planted\nwith a second line")


def message_of(target):
    with pytest.raises(systolab.InternalError) as caught:
        systolab.compile(TWO_MATMULS, target, backend="model")
    lines = str(caught.value).splitlines()
    log = Path(lines[1].partition("The log is ")[2])
    assert re.search(r"(?s)Traceback.*in fail\n.*with a second line", log.read_text())
    log.unlink()
    return lines


@pytest.mark.parametrize(
    ("target", "victim"),
    [
        ("npu", "npu.passes.convert_to_npu_layers.epilogue_of"),
        ("npu", "npu.passes.choose_npu_schedules.choose"),
        ("npu", "npu.passes.convert_npu_layers_to_commands.Emitter"),
        ("tile", "tile.passes.convert_contractions_to_matmuls.via_matmul"),
    ],
)
def test_the_flag_in_the_message_gets_round_the_fault(target, victim, monkeypatch, rng):
    monkeypatch.setattr(f"systolab.compiler.{victim}", fail)
    head, _, advice = message_of(target)
    assert head == "<string>:2:6: internal error while compiling this linalg.matmul: ValueError: planted"
    assert shlex.split(advice)[-2:] == ["--place", "<string>:2:6=host"]

    places = {"<string>:2:6": "host"}
    with pytest.raises(systolab.InternalError, match="--place '<string>:3:6=host'") as caught:
        systolab.compile(TWO_MATMULS, target, backend="model", places=places)
    assert isinstance(caught.value.__cause__, ValueError)
    report = check(TWO_MATMULS, sums, rng, target=target, backend="model", places=places | {"<string>:3:6": "host"})
    assert {op.reason for op in report.ops} == {"--place keeps it on the host"}


@pytest.mark.parametrize(
    "victim", ["frontends.passes.raise_contractions.recognize", "npu.passes.minimize_npu_transfers.run"]
)
def test_a_fault_that_no_single_place_avoids_offers_the_host(victim, monkeypatch, rng):
    monkeypatch.setattr(f"systolab.compiler.{victim}", fail)
    assert message_of("npu")[2].endswith("use --placement host")
    check(TWO_MATMULS, sums, rng, target="npu", backend="model", placement="host")


def test_a_fault_that_no_flag_avoids_offers_none(monkeypatch):
    monkeypatch.setattr("systolab.compiler.frontends.passes.insert_size_checks.run", fail)
    head, _ = message_of("npu")
    assert head == "internal error while running --insert-size-checks: ValueError: planted"


def abort(*_):
    os.write(2, b"noise\nAssertion `rank == 4' failed.\n")
    os.abort()


@pytest.mark.parametrize(
    ("victim", "fault", "cause"),
    [
        ("_lower", abort, r"its process died \(Abort.*\): Assertion `rank == 4' failed\."),
        ("_lower", fail, "its process ended with status 1: ValueError: planted"),
        ("_importer.ModelInfo", fail, "ValueError: planted"),
    ],
)
def test_the_cause_of_a_failure_in_torch_mlir_is_kept(victim, fault, cause, monkeypatch, tmp_path):
    monkeypatch.setattr(f"{torch_lowering.__name__}.{victim}", fault)
    monkeypatch.chdir(tmp_path)  # An abort may leave a core file.
    model = parser.parse_model(
        '<ir_version: 8, opset_import: ["": 17]> g (float[3, 3] x) => (float[3, 3] y) { y = Trilu(x) }'
    )
    save(model, tmp_path / "model.onnx")
    with pytest.raises(systolab.InputError, match=rf"Trilu on float32 .*\n    torch-mlir: {cause}\n"):
        systolab.compile(tmp_path / "model.onnx", backend="cpu")
