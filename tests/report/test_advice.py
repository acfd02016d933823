"""The first sentence, and advice that a run bears out."""

import pytest

import systolab
from systolab import Report
from systolab.report import verdict
from tests.networks import save_three_layers
from tests.programs import matmul


def test_layers_are_grouped_by_kind():
    def layer(kind, cycles):
        return {"name": "Conv", "kind": kind, "placement": "accelerator", "macs": 1, "cycles": cycles}

    ops = [layer("convolution", 400), *[layer("depthwise", 30)] * 17, layer("pool", 110)]
    report = Report(target={}, backend="verilator", macs={"total": 0, "accelerator": 0}, ops=ops, cycles=1020)
    assert verdict.first_sentence(report) == "17 depthwise layers take 50% of the cycles."
    assert verdict.first_sentence(report) in str(report)


def test_where_the_host_takes_the_time_the_advice_is_about_the_host(tmp_path):
    path = tmp_path / "model.onnx"
    save_three_layers(path)
    report = systolab.estimate(path, "npu", placement="host", advise=True)
    assert verdict.first_sentence(report) == "The host takes 100% of the predicted time."
    assert verdict.advice_sentence(report).startswith("--placement accelerator would help most")


def test_a_run_that_follows_the_advice_gains_what_was_predicted():
    source = matmul(64, 64, 64)
    before = systolab.compile(source, "tile").run(advise=True).report
    best, _ = verdict.gains(before)[0]
    assert best.flags == "--target npu"
    after = systolab.compile(source, "npu").run().report
    assert before.advice.predicted_cycles / best.cycles == pytest.approx(before.cycles / after.cycles, rel=0.05)


@pytest.mark.slow
def test_a_narrow_bus_is_widened():
    source, settings = matmul(128, 64, 128), {"bus_bits": 64}
    before = systolab.compile(source, "npu", settings=settings).run(advise=True).report
    best, _ = verdict.gains(before)[0]
    assert best.flags == "--set bus_bits=128"
    after = systolab.compile(source, "npu").run().report
    assert before.advice.predicted_cycles / best.cycles == pytest.approx(before.cycles / after.cycles, rel=0.05)


def test_a_page_has_the_advice_and_a_stored_report_keeps_it(cli, folder):
    printed = cli("estimate", "gemm.mlir", "--target", "npu", "--html", "r.html", "--report", "r.json")
    sentence = verdict.advice_sentence(Report.load(folder / "r.json"))
    assert sentence in (folder / "r.html").read_text() and sentence[:40] in printed
