"""Moving rows of bytes takes little code, whatever their length."""

import numpy as np
import pytest

import systolab

PART, WHOLE = "tensor<14x14x116xi8>", "tensor<14x14x232xi8>"
MOVES = {
    "concat": (f"tensor.concat dim(2) %a, %b : ({PART}, {PART}) -> {WHOLE}", lambda a, b: np.concatenate([a, b], 2)),
    "pad": (
        "tensor.pad %a low[0, 0, 58] high[0, 0, 58] { ^bb0(%i: index, %j: index, %k: index):"
        f" tensor.yield %zero : i8 }} : {PART} to {WHOLE}",
        lambda a, _: np.pad(a, [(0, 0), (0, 0), (58, 58)]),
    ),
    "transpose": (
        f"linalg.transpose ins(%a : {PART}) outs(%b : {PART}) permutation = [1, 0, 2]",
        lambda a, _: a.transpose(1, 0, 2),
    ),
}


@pytest.mark.parametrize("move", MOVES)
def test_a_nest_around_rows_is_not_unrolled(move, rng, tmp_path):
    operation, reference = MOVES[move]
    result = PART if move == "transpose" else WHOLE
    source = f"""func.func @f(%a: {PART}, %b: {PART}) -> {result} {{
      %zero = arith.constant 0 : i8
      %r = {operation}
      return %r : {result}
    }}"""
    program = systolab.compile(source, backend="cpu")
    a, b = rng.integers(-128, 128, (2, 14, 14, 116), np.int8)
    np.testing.assert_array_equal(program(a, b), reference(a, b))
    program.save(tmp_path)
    assert (tmp_path / "program.o").stat().st_size < 5000
