"""A model with too many nodes is refused before any of them is imported."""

import onnx
import pytest
from onnx import helper

from systolab.compiler.frontends.onnx.graph.size import MAX_NODES
from tests.compiler.frontends.onnx.test_bad_input import message_of

OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("mine", 1)]
X, Y = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1]) for name in "xy")
INVALID = helper.make_node("Relu", ["x"], ["y"], colour=1)
"""Importing it is an error, so a message about the limit shows that the count came first."""


def flat(count):
    return [INVALID] * count, []


def in_branches(count):
    sizes = {"then_branch": count // 2, "else_branch": count - count // 2 - 2}
    branches = {name: helper.make_graph([INVALID] * size, name, [], [Y]) for name, size in sizes.items()}
    return [INVALID, helper.make_node("If", ["x"], ["y"], **branches)], []


def in_functions(count):
    """Each of 99 calls stands for itself and 1,000 more nodes."""
    function = helper.make_function("mine", "Many", ["x"], ["y"], [INVALID] * 1000, OPSETS)
    return [INVALID] * (count - 99 * 1001) + [helper.make_node("Many", ["x"], ["y"], domain="mine")] * 99, [function]


@pytest.mark.parametrize("spelling", [flat, in_branches, in_functions])
@pytest.mark.parametrize(("count", "words"), [(MAX_NODES, "'colour'"), (MAX_NODES + 1, "more than 100,000 nodes")])
def test_the_limit_counts_subgraphs_and_calls(spelling, count, words, tmp_path):
    nodes, functions = spelling(count)
    graph = helper.make_graph(nodes, "test", [X], [Y])
    onnx.save(helper.make_model(graph, opset_imports=OPSETS, functions=functions), tmp_path / "model.onnx")
    assert words in message_of(tmp_path / "model.onnx")
