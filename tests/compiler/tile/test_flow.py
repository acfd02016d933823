"""Matmuls through all eight stages of `tile`, on each backend."""

import math
import shutil

import numpy as np
import pytest

import systolab
from systolab.compiler.tile.passes.apply_schedule import BUILT_IN
from tests.programs import integers, matmul, matmul_inputs, matmul_result

PATTERNS = {
    "uniform": integers,
    "extremes": lambda rng, shape: rng.choice(np.array([-128, 127], np.int8), shape),
    "most negative": lambda rng, shape: np.full(shape, -128, np.int8),
    "sparse": lambda rng, shape: integers(rng, shape) * (rng.random(shape) < 0.1),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_every_backend_equals_numpy_and_the_rtl_ones_agree_on_cycles(pattern, rng):
    m, k, n = rng.integers(1, 41, 3).tolist()
    a, b, c = PATTERNS[pattern](rng, (m, k)), PATTERNS[pattern](rng, (k, n)), integers(rng, (m, n), np.int32)
    program = systolab.compile(matmul(m, k, n))

    cycles = {}
    for backend in ("verilator", "cocotb", "model", "cpu"):
        result = program.run([a, b, c], backend=backend)
        np.testing.assert_array_equal(result.outputs["out0"], matmul_result(a, b, c), err_msg=f"{m}x{k}x{n}, {backend}")
        assert result.report.macs.total == m * k * n
        cycles[backend] = result.report.cycles
    tiles = math.prod(math.ceil(size / 8) for size in (m, k, n))
    assert 8 * tiles <= cycles["verilator"] == cycles["cocotb"] <= 36 * tiles
    assert cycles["model"] is cycles["cpu"] is None


@pytest.mark.parametrize("target", ["tile", "npu"])
def test_one_dynamic_program_serves_all_sizes(target, rng):
    program = systolab.compile(matmul("?", "?", "?"), target, backend="model")
    for sizes in [(8, 8, 8), (0, 3, 4), (3, 0, 4), (3, 4, 0), *rng.integers(1, 30, (12, 3)).tolist()]:
        inputs = matmul_inputs(rng, *sizes)
        np.testing.assert_array_equal(program(*inputs), matmul_result(*inputs), strict=True)
        assert program.report.macs.accelerator == math.prod(sizes)


def test_ir_does_not_grow_with_the_matrices():
    small, large = (systolab.compile(matmul(n, n, n), backend="model").stages for n in (67, 2051))
    assert [text.count("\n") for text in small.values()] == [text.count("\n") for text in large.values()]


def test_full_tiles_are_not_copied():
    source = """func.func @f(%a: memref<24x16xi8>, %b: memref<16x32xi8>, %c: memref<24x32xi32>) {
      linalg.matmul ins(%a, %b : memref<24x16xi8>, memref<16x32xi8>) outs(%c : memref<24x32xi32>)
      return
    }"""
    stage = systolab.compile(source, backend="model").stages["05_systolic_memref.mlir"]
    assert stage.count("standalone.systolic_matmul") == 1
    assert "memref.copy" not in stage
    assert "memref.alloc" not in stage


def test_edge_tiles_neither_leak_nor_grow_the_stack(rng, monkeypatch):
    """Half a million padded tiles, in less memory than a leak of one byte from each would need."""
    m, k, n = 3, 8 * 2000, 8 * 250 + 1
    monkeypatch.setenv("SYSTOLAB_MEMORY_GIB", str((k * n + 400_000) / 2**30))
    inputs = matmul_inputs(rng, m, k, n)
    np.testing.assert_array_equal(systolab.compile(matmul(m, k, n), backend="model")(*inputs), matmul_result(*inputs))


@pytest.fixture
def edited(tmp_path):
    def edit(old, new):
        path = shutil.copy(BUILT_IN / "matmul_tile.mlir", tmp_path / "matmul_tile.mlir")
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))
        return tmp_path

    return edit


@pytest.mark.parametrize(
    ("sizes", "tiles"), [("[8, 8, 8] interchange = [2, 0, 1]", 2 * 3 * 2), ("[4, 8, 8]", 4 * 3 * 2)]
)
def test_a_users_schedule_is_the_one_that_runs(edited, sizes, tiles, rng):
    inputs = matmul_inputs(rng, 13, 21, 10)
    default = systolab.compile(matmul(13, 21, 10))
    own = systolab.compile(matmul(13, 21, 10), schedule_dir=edited("[8, 8, 8]", sizes))

    np.testing.assert_array_equal(own(*inputs), default(*inputs))
    assert own.stages["01_tiled.mlir"] != default.stages["01_tiled.mlir"]
    assert own.report.cycles * 12 == default.report.cycles * tiles


OUTER_TILES = """%outer, %loops:3 = transform.structured.tile_using_for %matmuls tile_sizes [16, 24, 8]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op, !transform.any_op)
    %tiles, %m, %n, %k = transform.structured.tile_using_for %outer"""


@pytest.mark.parametrize(
    ("old", "new", "repeats"),
    [
        ("[8, 8, 8]", "[8, 8, 8]", (0, 0, 6 * 7 * 8)),
        ("[8, 8, 8]", "[8, 8, 8] interchange = [0, 2, 1]", (6 * 9 * 6, 0, 0)),
        ("[8, 8, 8]", "[8, 8, 8] interchange = [2, 1, 0]", (0, 7 * 9 * 5, 0)),
        ("%tiles, %m, %n, %k = transform.structured.tile_using_for %matmuls", OUTER_TILES, (6 * 9 * 4, 3 * 9, 0)),
    ],
)
def test_the_order_of_the_loops_shows_in_the_counters_and_in_an_estimate(edited, old, new, repeats, rng):
    source, folder = matmul(45, 70, 53), edited(old, new)  # M, N and K have 6, 7 and 9 tiles.
    counted = systolab.compile(source, schedule_dir=folder).run(matmul_inputs(rng, 45, 70, 53)).report
    predicted = systolab.estimate(source, schedule_dir=folder)

    assert tuple(counted.counters.get(f"same_{operand}", 0) for operand in "abc") == repeats
    assert (counted.counters["bytes_read"], counted.counters["bytes_written"]) == (378 * 384, 378 * 256)
    assert (predicted.predicted_cycles, predicted.predicted_counters) == (counted.cycles, counted.counters)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[8, 8, 8]", "[16, 16, 16]", r"the schedules left a matmul .* memref<16x16xi8"),
        ("tile_sizes", "tile_size", r"matmul_tile.mlir:\d+:\d+: error"),
        ("@__transform_main", "@main", "needs a transform.named_sequence @__transform_main"),
        ('"linalg.matmul"', '"func.func"', r"(?s)matmul_tile.mlir.*TilingInterface"),
    ],
)
def test_a_wrong_schedule_is_an_error_and_no_fallback(edited, old, new, message):
    with pytest.raises(systolab.InputError, match=message):
        systolab.compile(matmul(32, 32, 32), schedule_dir=edited(old, new))


@pytest.mark.parametrize(
    "stage", ["00_2_contractions.mlir", "02_padded.mlir", "03_bufferized.mlir", "05_systolic_memref.mlir"]
)
def test_a_dump_is_a_program_too(stage, rng):
    inputs = matmul_inputs(rng, 9, 10, 11)
    program = systolab.compile(systolab.compile(matmul(9, 10, 11)).stages[stage], entry="f", backend="model")
    np.testing.assert_array_equal(program.run(inputs, check=True).outputs["out0"], matmul_result(*inputs))
    assert program.report.macs.accelerator >= 9 * 10 * 11
