"""The page: what it says. The tests in `browser` use it as a reader would."""

import html
import json
import re
import subprocess
import sys

import pytest

import systolab
from systolab import InputError, Report
from systolab.report.causes import Figures, bottleneck
from systolab.report.excerpts import LONGEST_LINE, LONGEST_STAGE
from tests.networks import save_three_layers
from tests.programs import matmul
from tests.report.reports import network_report


def text_of(path):
    page = re.sub(r"<(script|style).*?</\1>", "", path.read_text(), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page)).split())


def test_two_reports_are_compared(cli, folder):
    (folder / "thin.mlir").write_text(matmul(1, 512, 512))
    for bits in (64, 128):
        cli("estimate", "thin.mlir", "--target", "npu", "--set", f"bus_bits={bits}", "--report", f"{bits}.json")
    cli("report", "64.json", "128.json", "-o", "both.html")

    narrow, wide = (Report.load(f"{bits}.json").predicted_cycles for bits in (64, 128))
    text = text_of(folder / "both.html")
    assert f"{wide / narrow:.1%} of A's predicted cycles, a difference of −{narrow - wide:,}:" in text
    assert "fewer go to waiting for loads" in text
    assert f"from a predicted {narrow:,} to a predicted {wide:,} cycles" in text
    assert "A The slowest operation, as predicted, is #1, linalg.matmul thin.mlir:2:8" in text
    assert "limited by the bus" in text


@pytest.mark.parametrize(
    ("utilization", "counters", "limit"),
    [
        (0.95, {"busy": 950, "wait_loads": 50}, "the array's size"),
        (
            0.4,
            {"busy": 400, "wait_loads": 600, "bytes_read": 15000},
            "the bus: 60% of its cycles go to waiting for loads",
        ),
        (0.4, {"busy": 400, "wait_loads": 600, "bytes_read": 3000}, "loads: 60%"),
        (
            0.4,
            {"busy": 400, "wait_stores": 600, "bytes_written": 15000},
            "the bus: 60% of its cycles go to waiting for stores",
        ),
        (0.1, {"busy": 100, "wait_weights": 900}, "changing weights: 90%"),
        (0.1, {"busy": 800, "wait_loads": 200}, "its shape: 70%"),
        (0.0, {"busy": 1000}, "work that is no multiplication"),
        (0.24, {}, "the cost of each call: 76%"),
    ],
)
def test_the_bottleneck_is_the_largest_loss(utilization, counters, limit):
    report = Report(target={"bus_bits": 128}, backend="verilator", macs={"total": 0, "accelerator": 0}, ops=[])
    assert bottleneck(Figures(1000, utilization, counters), report).startswith(limit)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--backend", "model"], "There are no cycles to show: this backend has no clock"),
        (["--backend", "cpu"], "nothing ran on an accelerator"),
        (["--set", "clock_mhz=100"], "178 µs" + "per inference at 100 MHz"),
        (["--placement", "auto"], "predicted: host 5.53 ms"),
    ],
)
def test_every_kind_of_run_has_a_page(cli, folder, flags, expected):
    cli("run", "gemm.mlir", "--html", "r.html", *flags)
    assert expected in text_of(folder / "r.html")


def test_a_blocks_cycles_are_not_put_down_to_the_array():
    ops = [
        {"name": "a", "placement": "accelerator", "accelerator": "npu", "macs": 9, "cycles": 40, "utilization": 0.5},
        {"name": "b", "placement": "accelerator", "accelerator": "fft", "macs": 0, "cycles": 60},
    ]
    totals = {"cycles": 100, "utilization": 0.2, "counters": {"busy": 30, "wait_loads": 10}}
    report = Report(**MINIMAL | {"target": {"accelerator": "npu"}, "ops": ops}, **totals)
    shares = {"useful": 0.2, "underfilled": 0.1, "wait_loads": 0.1, "blocks": 0.6}
    assert Figures.of(report, report).shares() == pytest.approx(shares)
    assert bottleneck(Figures.of(report.ops[1], report), report) == "the speed of its block"


def test_the_stages_in_a_report_are_bounded(tmp_path):
    program = systolab.compile(save_three_layers(tmp_path / "net.onnx"), "npu", backend="model")
    stages = program.report.with_stages({**program.stages, "long": "line\n" * 10**6}).stages
    assert max(len(line) for text in stages.values() for line in text.splitlines()) == LONGEST_LINE + 1
    assert len(stages["long"]) < LONGEST_STAGE + 100
    assert stages["long"].endswith("more lines; --dump-dir writes them all")


@pytest.mark.slow
def test_the_page_of_resnet50_stays_under_3_mb(tmp_path):
    report = network_report("resnet50", tmp_path)
    report.save_page(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size < 3_000_000

    longest = max(report.stages.values(), key=len)
    report.with_stages(dict.fromkeys(report.stages, longest * 9)).save_page(tmp_path / "full.html")
    assert (tmp_path / "full.html").stat().st_size < 3_000_000, "even if every stage is as long as a report allows"


MINIMAL = {"target": {}, "backend": "x", "macs": {"total": 0, "accelerator": 0}, "ops": []}
OP = {"name": "n", "placement": "accelerator", "macs": 5, "cycles": 9, "counters": {"bytes_read": 1, "wait_x": 99}}


@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"ops": [OP]},
        {"cycles": 1, "ops": [OP], "target": {"dim": "wide", "bus_bits": [], "clock_mhz": -1, "host": 3}},
    ],
)
def test_a_report_with_only_some_fields_still_has_a_page(cli, folder, fields):
    (folder / "r.json").write_text("\ufeff" + json.dumps(MINIMAL | fields))
    cli("report", "r.json", "r.json", "-o", "two.html")
    cli("report", "r.json", "-o", "one.html")
    assert "Roofline" in text_of(folder / "one.html")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1, "target"', "Invalid JSON"),
        ("[" * 100_000, "Invalid JSON"),
        (json.dumps(MINIMAL | {"format": 2}), "format"),
        (json.dumps(MINIMAL | {"cycles": -1}), "cycles"),
        (json.dumps(MINIMAL | {"utilization": float("nan")}), "utilization"),
        (json.dumps(MINIMAL | {"timelines": [{"accelerator": "npu", "spans": [[0, 1]]}]}), "not among the ops"),
    ],
    ids=["cut off", "nested", "later", "negative", "nan", "dangling"],
)
def test_a_bad_report_is_refused_and_the_old_page_kept(cli, folder, content, message):
    (folder / "r.json").write_text(content)
    (folder / "r.html").write_text("old")
    with pytest.raises(
        InputError, match=f"r.json: error: this is no report of format 1 from a run or an estimate: .*{message}"
    ):
        cli("report", "r.json", "-o", "r.html")
    assert (folder / "r.html").read_text() == "old"


def test_a_page_is_compared_with_a_report_and_not_its_file(tmp_path):
    with pytest.raises(InputError, match=r"Report\.load"):
        systolab.estimate(matmul(8, 8, 8)).save_page(tmp_path / "page.html", compared_with="other.json")


def test_a_plain_run_imports_neither_templates_nor_dask(folder):
    script = """if True:
        import sys
        from systolab.cli.main import app
        app(["run", "gemm.mlir", "--report", "r.json"], standalone_mode=False)
        assert not {"jinja2", "distributed", "systolab.sweep"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
