"""The timeline against the counters, and its trace."""

import json

import pytest

import systolab
from systolab import InputError
from tests import estimate_programs as programs
from tests.networks import save_three_layers
from tests.programs import matmul


def test_the_npus_timeline_adds_up_to_its_counters(tmp_path):
    report = systolab.compile(save_three_layers(tmp_path / "net.onnx"), "npu").run().report
    (timeline,) = report.timelines
    assert timeline.cycles_per_bin > 1, "the run is long enough for bins to be merged"
    assert {engine: sum(bins) for engine, bins in timeline.activity.items()} == {
        "load": report.counters["bytes_read"] // 16,
        "compute": report.counters["busy"],
        "store": report.counters["bytes_written"] // 16,
    }
    assert 0 <= len(timeline.activity["load"]) * timeline.cycles_per_bin - report.cycles < timeline.cycles_per_bin
    assert timeline.spans == [(index, op.cycles) for index, op in enumerate(report.ops) if op.cycles]


def test_a_tile_loads_computes_and_stores_in_turn():
    (timeline,) = systolab.compile(matmul(8, 8, 8)).run().report.timelines
    assert timeline.activity == {
        "load": [1] * 8 + [0] * 25,
        "compute": [0] * 8 + [1] * 8 + [0] * 17,
        "store": [0] * 25 + [1] * 8,
    }


@pytest.mark.parametrize("target", ["tile", pytest.param("npu", marks=pytest.mark.slow)])
def test_both_rtl_backends_give_the_same_timeline(target):
    program = systolab.compile(matmul(20, 40, 30), target)
    assert program.run(backend="cocotb").report.timelines == program.run().report.timelines != []


def test_ops_in_a_loop_take_turns_and_a_long_run_stays_small():
    two_products = programs.product("%half", "%sum") + "\n" + programs.product("%next", "%half", "%b", "%a")
    source = programs.program(programs.loop("%c5", two_products)).replace("constant 5 ", "constant 2100 ")
    (timeline,) = systolab.compile(source).run().report.timelines
    assert timeline.spans == [(0, 8 * 33), (1, 8 * 33)] * 2048
    assert 1024 <= len(timeline.activity["compute"]) <= 2048
    assert sum(timeline.activity["compute"]) == 2100 * 2 * 8 * 8


def test_the_trace_has_each_op_and_engine(cli, folder):
    (folder / "five.mlir").write_text(programs.FIVE_ALIKE)
    cli("run", "five.mlir", "--set", "clock_mhz=200", "--trace", "t.json", "--report", "r.json")
    events = json.loads((folder / "t.json").read_text())["traceEvents"]
    slices = [(event["ts"], event["dur"]) for event in events if event["ph"] == "X"]
    assert slices == [(i * 264 / 200, 264 / 200) for i in range(5)]
    assert {event["name"] for event in events if event["ph"] == "C"} == {"load", "compute", "store"}

    cli("report", "r.json", "--trace", "again.json")
    assert (folder / "again.json").read_text() == (folder / "t.json").read_text()
    with pytest.raises(InputError, match="--trace needs the RTL"):
        cli("run", "five.mlir", "--backend", "model", "--trace", "t.json")
