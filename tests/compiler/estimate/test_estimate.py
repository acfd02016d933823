"""Predictions against the RTL, and against sums done by hand."""

import json
import os

import numpy as np
import pytest

import systolab
from systolab import InputError
from tests import estimate_programs as programs
from tests.programs import function, matmul, matmul_inputs

FOLLOWED = {
    "a fixed loop": (programs.FIXED_LOOP, (), 5),
    "a count among the inputs": (programs.COUNTED_LOOP, (7,), 7),
    "no trips": (programs.COUNTED_LOOP, (0,), 0),
    "a count in a tensor": (programs.LOOP_COUNTED_IN_A_TENSOR, (np.int32([9, 2]),), 2),
    "a branch on the index": (programs.EVERY_THIRD, (), 2),
    "sizes from the index": (programs.GROWING_SLICES, (), (0 + 4 + 8 + 12 + 16) / 16),
    "a while": (programs.DOUBLING_WHILE, (), 3),
    "calls": (programs.TWO_CALLS, (), 2),
    "ops that share a function": (programs.FIVE_ALIKE, (), 5),
}


@pytest.mark.parametrize(("source", "more_inputs", "products"), FOLLOWED.values(), ids=FOLLOWED)
def test_control_flow_is_followed_exactly(source, more_inputs, products, rng):
    inputs = [*matmul_inputs(rng, 16, 16, 16), *more_inputs]
    predicted = systolab.estimate(source, example_inputs=inputs)
    measured = systolab.compile(source).run(inputs).report

    assert predicted.macs.accelerator == products * 16**3
    assert [(op.macs, op.predicted_cycles) for op in predicted.ops] == [
        (op.macs, op.cycles or 0) for op in measured.ops
    ]


@pytest.mark.parametrize(
    ("source", "shape"),
    [(matmul(70, 200, 90), (70, 200, 90)), (matmul("?", "?", "?"), (33, 300, 21)), (programs.FIXED_LOOP, (16, 16, 16))],
    ids=["static", "dynamic", "loop"],
)
def test_the_npus_prediction_is_near_its_rtl(source, shape, rng):
    inputs = matmul_inputs(rng, *shape)
    predicted = systolab.estimate(source, "npu", example_inputs=inputs)
    measured = systolab.compile(source, "npu").run(inputs).report

    assert predicted.macs == measured.macs
    assert predicted.predicted_cycles == pytest.approx(measured.cycles, rel=0.05)
    assert predicted.predicted_counters.keys() == measured.counters.keys()
    assert predicted.predicted_counters["busy"] == measured.counters["busy"]


@pytest.mark.parametrize("target", ["tile", "npu"])
@pytest.mark.parametrize(
    ("source", "shape", "message"),
    [
        (matmul("?", 8, 8), None, r"cannot predict this linalg.matmul.*give the inputs"),
        (programs.COUNTED_LOOP, None, r"<string>:6:\d+: error: cannot predict this scf.for"),
        (programs.LOOP_COUNTED_BY_A_RESULT, (16, 16, 16), "cannot predict this scf.for"),
        (programs.CHOICE_BY_A_RESULT, (16, 16, 16), "cannot predict this scf.if"),
        (programs.FIXED_LOOP.replace("constant 5 ", "constant 5000000000 "), None, "over 200,000 steps"),
    ],
    ids=["dynamic", "counted", "counted by a result", "chosen by a result", "endless"],
)
def test_what_only_a_run_knows_is_refused(source, shape, message, target, rng):
    with pytest.raises(InputError, match=message):
        systolab.estimate(source, target, example_inputs=matmul_inputs(rng, *shape) if shape else ())


def test_sizes_that_a_run_would_refuse_are_refused(rng):
    a, _, c = matmul_inputs(rng, 4, 5, 6)
    with pytest.raises(InputError, match=r"has size 5, but .* has size 7"):
        systolab.estimate(matmul("?", "?", "?"), example_inputs=[a, np.zeros((7, 6), np.int8), c])


def test_host_work_of_unknown_length_leaves_the_cycles_known():
    report = systolab.estimate(programs.HOST_LOOP_COUNTED_BY_A_RESULT)
    assert report.predicted_cycles == 8 * 33
    assert (report.predicted_seconds.host, report.predicted_seconds.total) == (None, None)
    assert "the host's depends on the data" in str(report)


def test_time_follows_the_host_section():
    host = {"host.clock_mhz": 50, "host.cycles_per_call": 7, "host.copy_bytes_per_cycle": 8, "host.cycles_per_mac": 3}
    offloaded = systolab.estimate(programs.FIVE_ALIKE, settings=host | {"clock_mhz": 200})
    for op in offloaded.ops:
        assert op.predicted_seconds.accelerator == pytest.approx(8 * 33 / 200e6)
        assert op.predicted_seconds.host == pytest.approx(8 * (7 + (384 + 256) / 8) / 50e6)
    assert offloaded.predicted_seconds.total == pytest.approx(5 * (8 * 33 / 200e6 + 8 * 87 / 50e6))

    on_host = systolab.estimate(programs.FIVE_ALIKE, settings=host, placement="host")
    assert [op.predicted_seconds.total for op in on_host.ops] == pytest.approx([16**3 * 3 / 50e6] * 5)


def test_a_long_loop_on_the_host_is_priced_at_once():
    body = """%c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %many = arith.constant 1000000000 : index
      %r = scf.for %i = %c0 to %many step %c1 iter_args(%x = %t) -> tensor<10xf32> {
        %y = math.exp %x : tensor<10xf32>
        scf.yield %y : tensor<10xf32>
      }"""
    report = systolab.estimate(function({"t": "tensor<10xf32>"}, "tensor<10xf32>", body))
    assert report.predicted_seconds.host == pytest.approx(1e9 * 10 * (30 + 2) / 100e6)


def test_the_command_needs_no_tool_and_names_its_predictions(folder, start):
    bare = os.environ | {"PATH": "", "SYSTOLAB_CACHE": str(folder / "cache"), "PYTHONIOENCODING": "ascii"}
    flags = "--target", "npu", "--report", "r.json", "--html", "r.html"
    with (folder / "printed").open("w") as printed:
        assert start("systolab", "estimate", "gemm.mlir", *flags, env=bare, stdout=printed).wait() == 0

    report = json.loads((folder / "r.json").read_text())
    assert (report["cycles"], report["utilization"], report["backend"]) == (None, None, "estimate")
    assert [op["cycles"] for op in report["ops"]] == [None]
    assert report["predicted_cycles"] == report["ops"][0]["predicted_cycles"] > 40 * 96 * 72 / 256
    assert f"predicted cycles: {report['predicted_cycles']:,}" in (folder / "printed").read_text()
    assert "predicted, not measured" in (folder / "r.html").read_text()
    assert not (folder / "cache").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"host.clock_mhz": 0}, "host.clock_mhz = 0"),
        ({"host.cycles_per_mac": float("nan")}, "host.cycles_per_mac = nan"),
        ({"host.clock": 1}, "did you mean host.clock_mhz"),
        ({"host": 3}, "host = 3"),
    ],
)
def test_a_bad_host_section_is_refused(settings, message):
    with pytest.raises(InputError, match=message):
        systolab.load_target("npu", settings)
