"""Blocks in whole programs: beside the array, in loops, in folders, and in the report."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import ndimage, signal

import systolab
from tests.programs import function, integers, matmul

TOGETHER = Path(__file__).parents[2] / "examples" / "blocks" / "together.mlir"


def together(rng):
    image, weights, bias = integers(rng, (24, 32), np.uint8), integers(rng, (32, 16)), integers(rng, 384, np.int16)
    smooth = ndimage.correlate(image.astype(int), np.outer([1, 2, 1], [1, 2, 1]), mode="nearest") >> 5
    features = (smooth @ weights >> 4).astype(np.int16).ravel()
    return [image, weights, bias], np.clip(features.astype(int) + bias, -32768, 32767)


def places(report):
    return [(op.name, op.accelerator or op.reason) for op in report.ops if not op.name.startswith("arith.")]


def test_two_blocks_and_the_array_on_both_rtl_backends(rng):
    inputs, expected = together(rng)
    program = systolab.compile(TOGETHER)
    reports = []
    for backend in ("verilator", "cocotb"):
        result = program.run(inputs, backend=backend, check=True)
        np.testing.assert_array_equal(result.outputs["out0"], expected)
        reports.append(result.report)

    report = reports[0]
    assert report.accelerators == reports[1].accelerators
    assert places(report) == [("stencil.correlate", "stencil"), ("linalg.matmul", "tile"), ("vec_add.add", "vec_add")]
    # 14 register words, a scan of 25×33, and five stages. Then 48 beats, and one stage.
    assert (report.accelerators["stencil"].cycles, report.accelerators["vec_add"].cycles) == (14 + 25 * 33 + 5, 49)
    assert report.cycles == sum(share.cycles for share in report.accelerators.values())
    assert report.macs.total == report.macs.accelerator == 24 * 32 * 16
    assert report.utilization == 24 * 32 * 16 / (report.cycles * 64)
    assert [op.accelerator for op in report.ops if op.utilization is not None] == ["tile"]


@pytest.mark.parametrize(
    ("options", "offloaded"),
    [
        ({"backend": "model"}, ["stencil", "tile", "vec_add"]),
        ({"backend": "model", "target": "npu"}, ["stencil", "npu", "vec_add"]),
        ({"backend": "model", "places": {"stencil.correlate": "host"}}, ["tile", "vec_add"]),
        ({"placement": "host"}, []),
        ({"backend": "cpu"}, []),
        pytest.param({"target": "npu"}, ["stencil", "npu", "vec_add"], marks=pytest.mark.slow),
    ],
)
def test_other_ways_to_run_it(options, offloaded, rng):
    inputs, expected = together(rng)
    program = systolab.compile(TOGETHER, **options)
    np.testing.assert_array_equal(program(*inputs), expected)
    assert list(program.report.accelerators) == offloaded
    assert program.report.macs.total == 24 * 32 * 16


def test_an_estimate_counts_the_blocks_too(rng):
    ran, predicted = systolab.compile(TOGETHER).run(together(rng)[0]).report, systolab.estimate(TOGETHER)
    assert [op.predicted_cycles or 0 for op in predicted.ops] == [op.cycles for op in ran.ops]


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["verilator", "cocotb"])
def test_each_accelerator_gets_its_waves(backend, tmp_path):
    systolab.compile(TOGETHER).run(backend=backend, waves=systolab.Waves(tmp_path / "run.fst"))
    sizes = {file.name: file.stat().st_size for file in tmp_path.iterdir()}
    assert sorted(sizes) == ["run.stencil.fst", "run.tile.fst", "run.vec_add.fst"]
    assert min(sizes.values()) > 1000


def conv(image="10x12xi8", kernel="3x2xi8", sums="8x11xi32"):
    a, b, c = (f"tensor<{each}>" for each in (image, kernel, sums))
    return function({"a": a, "b": b, "c": c}, c, f"%r = linalg.conv_2d ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}")


UNSIGNED_CONV = function(
    {"a": "tensor<10x12xi8>", "b": "tensor<3x2xi8>"},
    "tensor<8x11xi32>",
    """%x = arith.extui %a : tensor<10x12xi8> to tensor<10x12xi32>
    %k = arith.extsi %b : tensor<3x2xi8> to tensor<3x2xi32>
    %zero = arith.constant dense<0> : tensor<8x11xi32>
    %r = linalg.conv_2d ins(%x, %k : tensor<10x12xi32>, tensor<3x2xi32>) outs(%zero : tensor<8x11xi32>)
        -> tensor<8x11xi32>""",
)
MEMREF_CONV = """func.func @f(%a: memref<10x12xi8>, %b: memref<3x2xi8>, %c: memref<8x11xi32>) {
  linalg.conv_2d ins(%a, %b : memref<10x12xi8>, memref<3x2xi8>) outs(%c : memref<8x11xi32>)
  return
}"""


@pytest.mark.parametrize(
    ("source", "plugins", "taker"),
    [
        (conv(), ["stencil"], "stencil"),
        (MEMREF_CONV, ["stencil"], "stencil"),
        (conv(), [], "tile"),
        (conv(), ["vec_add"], "tile"),
        (conv(kernel="7x2xi8", sums="4x11xi32"), ["stencil"], "tile"),
        (conv(sums="5x11xi32"), ["stencil"], "tile"),
        (conv(image="10x12xi16"), ["stencil"], "tile"),
        (conv("2x4100xi8", "2x2xi8", "1x4099xi32"), ["stencil"], "tile"),
        (matmul(3, 3, 3), ["stencil"], "tile"),
    ],
)
def test_the_stencil_takes_a_conv_that_fits_if_it_is_asked_to(source, plugins, taker):
    report = systolab.compile(source, backend="model", plugins=plugins).run(check=True).report
    assert list(report.accelerators) == [taker]
    assert report.macs.total == report.accelerators[taker].macs > 0


def test_a_conv_of_unsigned_pixels_keeps_its_name_and_macs(rng):
    image, kernel = integers(rng, (10, 12), np.uint8), integers(rng, (3, 2))
    program = systolab.compile(UNSIGNED_CONV, plugins=["stencil"])
    expected = signal.correlate2d(image.astype(int), kernel, "valid")
    np.testing.assert_array_equal(program(image.view(np.int8), kernel), expected)
    rows = [(op.name, op.accelerator, op.macs, op.utilization) for op in program.report.ops]
    assert rows == [("linalg.conv_2d", "stencil", 8 * 11 * 6, None)]


def test_an_image_that_is_too_wide_stays_on_the_host():
    source = function(
        {"a": "tensor<2x5000xui8>", "b": "tensor<3x3xi8>"},
        "tensor<2x5000xi32>",
        """%r = "stencil.correlate"(%a, %b) {anchor = array<i64: 1, 1>, border = "constant"}
        : (tensor<2x5000xui8>, tensor<3x3xi8>) -> tensor<2x5000xi32>""",
    )
    report = systolab.compile(source).run().report
    assert places(report) == [("stencil.correlate", "the stencil's line buffers hold 4096 columns")]


LOOP = """
!row = tensor<10x!vec_add.q7_8>
!all = tensor<20x!vec_add.q7_8>
func.func private @add(%a: !row, %b: !row) -> !row {
  %sum = "vec_add.add"(%a, %b) : (!row, !row) -> !row
  return %sum : !row
}
func.func @f(%start: !all, %count: index) -> (!all, !row) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = tensor.extract_slice %start[1] [10] [2] : !all to !row
  %end = scf.for %i = %c0 to %count step %c1 iter_args(%all = %start) -> !all {
    %even = tensor.extract_slice %all[0] [10] [2] : !all to !row
    %low = tensor.extract_slice %all[3] [10] [1] : !all to !row
    %sum = func.call @add(%even, %low) : (!row, !row) -> !row
    %next = tensor.insert_slice %sum into %all[1] [10] [2] : !row into !all
    scf.yield %next : !all
  }
  %doubled = "vec_add.add"(%first, %first) : (!row, !row) -> !row
  return %end, %doubled : !all, !row
}
"""


def test_its_type_passes_through_calls_loops_and_slices(rng):
    start = rng.integers(-99, 99, 20, np.int16)
    expected = start.copy()
    for _ in range(4):
        expected[1::2] = expected[0::2] + expected[3:13]
    result = systolab.compile(LOOP).run([start, 4], check=True)
    np.testing.assert_array_equal(result.outputs["out0"], expected)
    np.testing.assert_array_equal(result.outputs["out1"], 2 * start[1::2])
    assert result.report.cycles == 5 * 3


def test_bytecode_finds_its_blocks_too(command, folder):
    command("standalone-opt", TOGETHER, "--emit-bytecode", "-o", "together.mlirbc")
    report = systolab.compile(folder / "together.mlirbc", backend="model").report
    assert list(report.accelerators) == ["stencil", "tile", "vec_add"]


def test_standalone_opt_runs_a_blocks_pattern(command, folder):
    (folder / "conv.mlir").write_text(conv())
    passes = "--raise-contractions", "--lower-blocks-to-drivers"
    assert "stencil_correlate" in command("standalone-opt", "conv.mlir", "--plugin", "stencil", *passes).stdout


def test_a_program_without_blocks_loads_no_code_for_them():
    script = "import sys, systolab.cli.commands, systolab; systolab.compile(sys.argv[1]); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script, matmul(3, 3, 3)], capture_output=True, text=True, check=True)
    assert [name for name in done.stdout.split() if name.startswith(("systolab.plugins", "pycde"))] == []
