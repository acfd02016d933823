"""Depthwise layers and pools on the depthwise unit: their results against NumPy, and their cycles."""

import re

import numpy as np
import pytest

import systolab
from benchmarks.workloads import Convolution, operands
from systolab.compiler.npu.layer import Axis, Layer, Operand
from systolab.compiler.npu.scheduling.schedule import Schedule
from systolab.compiler.npu.scheduling.tiling import tile
from systolab.isa.machine import Kind
from systolab.target.npu import NpuTarget
from tests.compiler.npu.layers import Program, Window, add_convolution
from tests.compiler.npu.test_layers import run, smallest

OFF = {"depthwise_unit": False}


def large_window(p):
    size, dilation = p.between(1, 8), p.rng.choice([1, 1, 2, 3, 32])
    return Window(size, p.between(1, 3), dilation, p.between(0, size), p.between(0, size))


@pytest.mark.parametrize(
    ("settings", "backend"),
    [
        ({}, "verilator"),
        pytest.param(smallest(2, 32), "verilator", marks=pytest.mark.slow),
        pytest.param(smallest(8, 64), "model", marks=pytest.mark.slow),
        (OFF, "model"),
    ],
    ids=["default", "2", "8", "off"],
)
def test_any_kernel_stride_dilation_and_multiplier(settings, backend, rng):
    program = Program(rng)
    for style in ("depthwise", "multiplier") * 2:
        windows = large_window(program), large_window(program)
        add_convolution(program, style=style, windows=windows, side=20)
    run(program, settings, backend)


@pytest.mark.parametrize("order", ["mn", "nm"])
def test_tiles_keep_the_rows_of_the_tile_above(order, rng):
    program, schedules = Program(rng), {}
    # The last has tiles that lie wholly in the padding.
    for rows in Window(3, 1, 1, 1, 1), Window(5, 2, 1, 1, 2), Window(3, 1, 3), Window(2, 1, 1, 7, 7):
        add_convolution(program, style="depthwise", windows=(rows, Window(3, 1, 1, 1, 1)), side=40)
    small = {"scratchpad_kib": 16}
    for op in systolab.estimate(program.source(), "npu", settings=small).ops:
        if chosen := getattr(op, "schedule", None):
            wanted = {"m": program.between(1, 2), "x": 8, "n": 16, "ky": 5, "kx": 3, "order": order}
            schedules[op.location] = ",".join(f"{key}={wanted[key]}" for key in re.findall(r"(\w+)=", chosen))
    run(program, small, schedules=schedules)


def test_an_image_of_any_size_keeps_its_rows(rng):
    source = """
    func.func @main(%a: tensor<1x?x?x24xi8>, %b: tensor<3x3x24xi8>, %c: tensor<1x?x?x24xi32>) -> tensor<1x?x?x24xi32> {
      %d = linalg.depthwise_conv_2d_nhwc_hwc ins(%a, %b : tensor<1x?x?x24xi8>, tensor<3x3x24xi8>)
          outs(%c : tensor<1x?x?x24xi32>) -> tensor<1x?x?x24xi32> loc("layer")
      return %d : tensor<1x?x?x24xi32>
    }"""
    schedules = {"layer": "m=2,x=16,n=24,ky=3,kx=3"}
    program = systolab.compile(source, "npu", backend="model", settings={"scratchpad_kib": 32}, schedules=schedules)
    for height, width in (3, 3), (61, 23):
        workload = Convolution(height, width, 24, None)
        image, weights = operands(workload, rng)
        result = program(image, weights, np.zeros(workload.result_shape, np.int32))
        np.testing.assert_array_equal(result, workload.expected(image, weights))


def test_a_band_is_as_many_even_tiles_as_half_the_bank_holds():
    axis, image = Axis(56, 56, 3, before=1, after=1), Operand(0, y=56 * 64, x=64, n=1)
    layer = Layer(Kind.DEPTHWISE, axis, 64, image, image, axis, weights=Operand(0, n=1, tap=64))
    schedule = Schedule(m=2, n=64, x=56, ky=3, kx=3)
    tiling = tile(layer, schedule, NpuTarget())
    assert (tiling.by_lines, tiling.row_pitch, tiling.band) == (True, 56 * 64 + 16, 14)
    plain = tile(layer, schedule, NpuTarget(**OFF))
    assert (plain.by_lines, plain.row_pitch, plain.band) == (False, 56 * 64, 2)


@pytest.mark.parametrize(
    ("workload", "gain"),
    [
        (Convolution(28, 28, 128, None, padding=1), 7),
        (Convolution(14, 14, 256, None, kernel=5, padding=2), 8),
        (Convolution(56, 56, 64, None, stride=2, padding=1), 4),
    ],
    ids=str,
)
def test_the_unit_gains_what_the_cost_model_predicts(workload, gain, rng):
    report = systolab.compile(workload.source(), "npu").run(operands(workload, rng), check=True).report
    estimate = systolab.estimate(workload.source(), "npu")
    assert estimate.predicted_cycles == pytest.approx(report.cycles, rel=0.03)
    assert estimate.predicted_counters["busy"] == pytest.approx(report.counters["busy"], rel=0.005)
    plain = systolab.estimate(workload.source(), "npu", settings=OFF)
    assert plain.predicted_counters["busy"] > gain * report.counters["busy"]
