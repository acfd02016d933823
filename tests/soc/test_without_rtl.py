"""What `soc` does with no simulator: its target, its native backends, its markers and its estimates."""

import re

import numpy as np
import pytest

import systolab
from systolab.report.causes import byte_io_advice
from tests.programs import function, matmul, matmul_inputs, matmul_result
from tests.soc.programs import float_tail


def test_the_model_backend_runs_the_program_natively(rng):
    inputs = matmul_inputs(rng, 9, 20, 7)
    result = systolab.compile(matmul(9, 20, 7), "soc", backend="model").run(inputs, check=True)
    np.testing.assert_array_equal(result.outputs["out0"], matmul_result(*inputs))
    assert (result.report.cycles, result.report.host_instructions) == (None, None)


def test_tile_is_refused_by_name():
    with pytest.raises(systolab.InputError, match=r"tile has no bus port.* vexriscv"):
        systolab.load_target("tile", {"host.cpu": "vexriscv"})


def test_the_chip_has_one_clock():
    assert systolab.load_target("soc", {"clock_mhz": 50}).host.hertz == 50e6
    assert systolab.load_target("npu", {"clock_mhz": 50}).host.hertz == 100e6


def test_only_a_simulated_core_gets_markers():
    def markers(target):
        return re.findall(
            r"call @systolab_work_for", systolab.compile(float_tail(8), target).stages["06_systolic_call.mlir"]
        )

    assert markers("soc")
    assert not markers("npu")


def test_an_estimate_counts_the_core():
    chip, bare = (systolab.estimate(float_tail(32), target) for target in ("soc", "npu"))
    assert chip.predicted_cycles == sum(op.predicted_cycles for op in chip.ops)
    assert chip.predicted_cycles - chip.predicted_counters["wait_core"] == bare.predicted_cycles
    # A soft conversion and a soft product take far more than 50 cycles together.
    assert sum(op.predicted_cycles for op in chip.ops if op.placement == "host") > 32 * 32 * 50


def test_a_transpose_that_misses_the_cache_is_predicted_to_be_slower():
    def cycles(rows, columns):
        given, made = f"tensor<{rows}x{columns}xi32>", f"tensor<{columns}x{rows}xi32>"
        body = f"%e = tensor.empty() : {made}\n"
        body += f"%r = linalg.transpose ins(%a : {given}) outs(%e : {made}) permutation = [1, 0]"
        return systolab.estimate(function({"a": given}, made, body), "soc").predicted_cycles

    assert cycles(256, 256) > 2 * cycles(4, 16400)


def test_a_native_run_predicts_its_time_from_end_to_end():
    run, estimate = (
        systolab.compile(float_tail(32), "npu", backend="model").run().report,
        systolab.estimate(float_tail(32), "npu"),
    )
    assert run.predicted_seconds == estimate.predicted_seconds
    assert run.predicted_cycles is None
    assert "end to end" in str(run)


def test_the_table_keeps_the_hosts_largest_cost_and_the_advice_names_byte_io():
    def op(name, cycles, placement="host"):
        return {"name": name, "placement": placement, "macs": 0, "cycles": cycles}

    ops = [op("QuantizeLinear", 9000), op("Conv", 1000, "accelerator"), *(op(f"small{n}", 1) for n in range(20))]
    target = {"accelerator": "npu", "dim": 16, "host": {"cpu": "vexriscv"}}
    fields = {"target": target, "backend": "verilator", "macs": {"total": 0, "accelerator": 0}}
    report = systolab.Report.model_validate(fields | {"ops": ops, "cycles": 10020})
    assert re.search(r"QuantizeLinear +host +9,000", str(report))
    assert re.search(r"15 more +host +15 ", str(report))
    assert "90% of the cycles, and --byte-io" in byte_io_advice(report)
