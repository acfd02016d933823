"""The manual against the product."""

import re
from pathlib import Path

import onnx
import pytest

import systolab
from examples.networks.convolution import convolution

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def assert_quotes_real_ir(page, stages, count):
    excerpts = re.findall(r"<!-- (\S+) -->\n```\w+\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert len(excerpts) == count
    for stage, excerpt in excerpts:
        rest = stages[stage]
        for piece in filter(None, map(str.strip, re.split(r"\.\.\.|\n", excerpt))):
            assert piece in rest, f"{stage} lacks: {piece}"
            rest = rest.partition(piece)[2]


def test_the_walk_through_the_stages_quotes_real_ir():
    assert_quotes_real_ir("pipeline.md", systolab.compile(ROOT / "examples" / "demo" / "matmul.mlir").stages, 9)


def test_the_walk_through_a_convolution_quotes_real_ir(tmp_path):
    onnx.save(convolution(), tmp_path / "conv.onnx")
    assert_quotes_real_ir("convolution.md", systolab.compile(tmp_path / "conv.onnx", target="npu").stages, 4)


def test_the_api_pages_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)[1], {})
    assert "standalone.systolic_matmul" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
