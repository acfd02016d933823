"""A page that compares two reports."""

import re

import systolab
from systolab import Report
from systolab.report.units import duration
from tests.programs import matmul
from tests.report.browser.reading import IN_A_BROWSER, by_layer, column, sort_by, text
from tests.report.reports import as_if_run

pytestmark = IN_A_BROWSER


def test_the_faster_in_time_wins(show):
    a = systolab.estimate(matmul(256, 256, 256), "npu", settings={"clock_mhz": 200})
    b = systolab.estimate(matmul(256, 256, 256), "npu", settings={"clock_mhz": 50, "dim": 32})
    assert b.predicted_cycles < a.predicted_cycles and b.predicted_seconds.total > a.predicted_seconds.total

    page = show(a, b)
    assert text(page, ".lead .worse") == "B is predicted to be slower"
    assert all(f"a predicted {duration(each.predicted_seconds.total)}" in text(page, ".lead") for each in (a, b))
    assert (page.locator(".better").count(), page.locator("#operations .worse").count()) == (0, 1)
    assert text(show(b, a), ".lead .better") == "B is predicted to be faster"


def test_a_move_to_the_host_is_named_and_its_time_counted(show, three_layers):
    a, b = (as_if_run(systolab.estimate(three_layers, "npu", places=places)) for places in ({}, {"second": "host"}))
    before, after = (sum(op.predicted_seconds.total for op in each.ops if op.location == "second") for each in (a, b))

    page = show(a, b)
    assert b.cycles < a.cycles and text(page, ".lead .worse") == "B is slower"
    assert duration(b.predicted_seconds.total) in text(page, ".lead")
    move = f"B moves #3, QLinearConv second, to the host, from {duration(before)} to a predicted {duration(after)}."
    assert text(page, ".move") == move
    assert by_layer(page, "B − A, time")["second"].startswith(f"≈+{duration(after - before)}")
    assert by_layer(page, "B − A, cycles")["second"] == ""
    assert column(page, "#")[1:3] == ["4", "2"], "the row that B gains does not renumber the layers after it"
    assert set(page.locator("#timeline .spans b").all_text_contents()) == {"2", "3", "4"}
    assert "to the accelerator" in text(show(b, a), ".move")

    page = show(a, b.model_copy(update={"predicted_seconds": None}))
    assert text(page, ".lead").startswith("Which is faster is not known")
    assert text(page, ".move").endswith("its time on the host is not known.")


def test_a_simulated_cores_cycles_are_counted_once(show, three_layers):
    a, b = (as_if_run(systolab.estimate(three_layers, "soc", places=places)) for places in ({}, {"second": "host"}))
    before, after = (sum(op.cycles for op in each.ops if op.location == "second") for each in (a, b))
    hertz = b.target["host"]["clock_mhz"] * 1e6

    page = show(a, b)
    assert f"B is slower: it takes {duration(b.cycles / hertz)} and A {duration(a.cycles / hertz)}." in text(
        page, ".lead"
    )
    assert text(page, ".move").endswith(f"or from {before:,} to {after:,} cycles.")
    assert sum(map(signed, column(page, "B − A, cycles"))) == b.cycles - a.cycles


def signed(cell):
    return int(re.sub("[≈,]", "", cell.split()[0]).replace("−", "-"))


def test_a_run_against_an_estimate_marks_predictions_and_gives_differences(show, three_layers):
    run = as_if_run(systolab.estimate(three_layers, "npu"))
    estimate = systolab.estimate(three_layers, "npu", settings={"bus_bits": 64})
    extra = {"name": "copy", "location": "x0", "placement": "host", "macs": 0}
    estimate = Report.model_validate(estimate.model_dump() | {"ops": [extra, *estimate.model_dump()["ops"]]})
    measured = {op.location: op.cycles for op in run.ops if op.cycles}
    predicted = {op.location: op.predicted_cycles for op in estimate.ops if op.predicted_cycles}

    page = show(run, estimate)
    assert by_layer(page, "cycles") == {name: f"A {measured[name]:,} B ≈{predicted[name]:,}" for name in measured}
    assert all(re.fullmatch(r"[\d.]+% ≈[\d.]+%", cell) for cell in column(page, "utilization"))
    assert "≈ marks a prediction" in text(page, "#operations h2")
    verdict = text(page, "#verdict")
    assert "B is predicted to take" in verdict and f"of +{estimate.predicted_cycles - run.cycles:,}" in verdict
    assert re.findall(r"is #(\d+), QLinearConv second", verdict) == ["3", "3"]

    differences = sorted(predicted[name] - measured[name] for name in measured)
    for expected in (differences[::-1], differences):
        sort_by(page, "B − A, cycles")
        assert [signed(cell) for cell in column(page, "B − A, cycles")] == expected
    assert all(cell.startswith("≈") for cell in column(page, "B − A, cycles") + column(page, "B − A, time"))

    page.locator("tr.slowest").click()
    assert f"· {measured['second']:,} cycles" in text(page, "#details")
    assert f"· ≈{predicted['second']:,} cycles" in text(page, "#details")
