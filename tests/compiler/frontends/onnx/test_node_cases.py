"""ONNX's own node tests keep their recorded verdicts, so a wrong result fails, and so does a new refusal."""

import pytest

from tests.compiler.frontends.onnx import node_cases

PARTS = 8


@pytest.fixture(scope="module")
def cases():
    return node_cases.all_cases()


def check(chosen, cases, folder):
    pinned, verdicts = node_cases.pinned_verdicts(cases), node_cases.judge(chosen, folder)
    assert sum(name in pinned for name in verdicts) > len(chosen) / 2, "onnx has other tests: run `make onnx-table`"
    assert {name: remark for name, (verdict, remark) in verdicts.items() if verdict == node_cases.WRONG} == {}
    changed = {name: (pinned[name], *new) for name, new in verdicts.items() if new[0] != pinned.get(name, new[0])}
    assert changed == {}, "if the change is meant, `make onnx-table` records it"


def test_a_sample(cases, tmp_path):
    check([case for case in cases[::50] if len(case.model.graph.node) == 1], cases, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("part", range(PARTS))
def test_all(part, cases, tmp_path):
    check(cases[part * len(cases) // PARTS : (part + 1) * len(cases) // PARTS], cases, tmp_path)
