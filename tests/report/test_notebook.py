"""What a notebook shows of a report, of stages and of a sweep."""

import html
import re
from urllib.parse import unquote

import pytest

import systolab
from tests.programs import matmul

MARKUP = "<img src=x onerror=alert(1)>"


def table_of(value):
    rows = re.findall(r"<tr>(.*?)</tr>", value._repr_html_(), re.DOTALL)
    head, *body = ([html.unescape(cell) for cell in re.findall(r"<t[dh].*?>(.*?)</t[dh]>", row)] for row in rows)
    return [dict(zip(head, row, strict=True)) for row in body]


def test_a_report_is_a_table_with_bars():
    report = systolab.estimate(matmul(8, 8, 8))
    report = report.model_copy(update={"ops": [report.ops[0].model_copy(update={"name": MARKUP})]})
    (row,) = table_of(report)
    assert (row["op"], row["MACs"], row["predicted cycles"]) == (MARKUP, "512", "33")
    widths = map(float, re.findall(r"width: ([\d.]+)%", row["where the cycles go"]))
    assert list(widths) == pytest.approx([100 * 8 / 33, 100 * 25 / 33], abs=0.01)
    assert MARKUP not in report._repr_html_()


def test_stages_mark_their_new_lines():
    stages = systolab.compile(matmul(16, 8, 8), backend="model").stages
    shown = dict(re.findall(r"<code.*?>(.*?)</code>.*?<pre.*?>(.*?)</pre>", stages._repr_html_(), re.DOTALL))
    assert list(shown) == list(stages)
    marked = "\n".join(re.findall(r"<span.*?>(.*?)</span>", shown["05_systolic_memref.mlir"]))
    assert "standalone.systolic_matmul" in marked
    assert "func.func" not in marked
    assert "memref<" not in shown["05_systolic_memref.mlir"]


def test_a_sweep_is_a_chart_and_a_table(folder):
    sweep = systolab.explore("gemm.mlir", {"dim": [8, 7]}, "out", jobs=1)
    cycles = systolab.estimate("gemm.mlir", "npu", settings={"dim": 8}).predicted_cycles
    rows = [(row["front"], row["dim"], row["status"], row["predicted_cycles"]) for row in table_of(sweep)]
    assert rows == [("●", "8", "predicted", f"{cycles:,}"), ("", "7", "impossible", "")]
    chart = re.search(r'src="data:image/svg\+xml,(.*?)"', sweep._repr_html_())[1]
    assert unquote(chart) == (folder / "out" / "pareto.svg").read_text()


@pytest.mark.parametrize(
    ("vary", "options", "message"),
    [
        ({"dim": 8}, {}, "needs a list"),
        ({"size.n": [0]}, {}, "whole number"),
        ({}, {"simulate": "some"}, "only none, pareto, all"),
        ({}, {"jobs": 0}, "at least one"),
    ],
)
def test_a_sweeps_arguments_are_checked(folder, vary, options, message):
    with pytest.raises(systolab.InputError, match=message):
        systolab.explore("gemm.mlir", vary, "out", **options)
