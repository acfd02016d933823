"""Generated quantized graphs agree with ONNX Runtime within the steps that docs/onnx.md states."""

import pytest

from tests.compiler.frontends.onnx.odd_graphs import GRAPHS_IN_A_PROGRAM, check
from tests.conftest import SEED

SHORT_RUN, LONG_RUN = 50, 500


@pytest.mark.parametrize(
    "first",
    [
        pytest.param(first, marks=pytest.mark.slow if first >= SHORT_RUN else ())
        for first in range(0, LONG_RUN, GRAPHS_IN_A_PROGRAM)
    ],
)
def test_against_onnx_runtime(first, tmp_path):
    assert check(SEED, first, tmp_path) == [], (
        f"`python -m tests.compiler.frontends.onnx.odd_graphs {SEED} NUMBER FOLDER` saves a graph"
    )
