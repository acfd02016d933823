from pathlib import Path

import pytest

import systolab
from tests.compiler.frontends.harness import offloaded

EXAMPLES = Path(__file__).parents[3] / "examples" / "frontends"


@pytest.mark.parametrize(
    ("name", "on_array"),
    [("tosa", "tosa.conv2d"), ("stablehlo", "stablehlo.dot_general"), ("llvm18", "linalg.matmul_transpose_b")],
)
def test_mlir(name, on_array):
    assert offloaded(systolab.compile(EXAMPLES / f"{name}.mlir", backend="model").run(check=True).report) == [on_array]
