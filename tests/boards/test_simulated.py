"""The ULX3S's top level under Verilator, through its serial line and its boot ROM, and its bitstream."""

import numpy as np
import pytest

import systolab
from systolab import executable
from systolab.boards.design import BoardTarget
from tests.programs import integers, matmul, matmul_inputs, matmul_result
from tests.soc.programs import float_tail

pytestmark = pytest.mark.slow


def on_board(source, driver=None, **settings):
    return systolab.compile(source, BoardTarget.for_board("ulx3s", settings).target, backend="board", driver=driver)


def with_main(folder, body, **settings):
    (folder / "main.c").write_text(f"#include <stdio.h>\n{body}")
    return on_board(matmul(2, 2, 2), folder / "main.c", **settings)


def test_results_are_right_and_every_cycle_has_one_operation(rng):
    a, b = integers(rng, (16, 16)), integers(rng, (16, 16))
    result = on_board(float_tail(16)).run([a, b], port="sim", check=True)
    expected = (a.astype(np.int32) @ b).astype(np.float32) * np.float32(0.37)
    np.testing.assert_array_equal(result.outputs["out0"], expected)
    report = result.report
    causes = sum(count for name, count in report.counters.items() if name == "busy" or name.startswith("wait_"))
    assert report.cycles == causes == sum(op.cycles for op in report.ops)
    assert report.macs.accelerator == 16**3 == 16 * report.counters["busy"]
    assert 16 * 16 * 20 < report.host_instructions < report.cycles


def test_dynamic_sizes_run_the_driver_on_the_core(rng):
    inputs = matmul_inputs(rng, *rng.integers(1, 24, 3))
    result = on_board(matmul("?", "?", "?")).run(inputs, port="sim")
    np.testing.assert_array_equal(result.outputs["out0"], matmul_result(*inputs))


@pytest.mark.parametrize("byte", [100, 1000], ids=["in the first reply", "in the image"])
def test_a_lost_byte_is_sent_again(tmp_path, monkeypatch, byte):
    """With a clock that seems slow, the launcher's wait for a reply takes few cycles."""
    execute = executable.execute

    def losing(program, arguments, devices, *others, **options):
        devices[0].settings.update(lose_byte=byte, clock_hz=1_000_000)
        return execute(program, arguments, devices, *others, **options)

    monkeypatch.setattr(executable, "execute", losing)
    assert with_main(tmp_path, 'int main(void) { fputs("whole", stdout); }').run(port="sim").stdout == "whole"


FAULTS = {
    "int main(void) { __builtin_trap(); }": r"trap: the illegal instruction .* in main",
    "int main(int n, char **v) { return *(volatile int *)(64 * n); }": r"nothing answers a load from 0x0*40",
    "int main(void) { *(volatile int *)0x42000000 = 1; }": r"nothing answers a store to 0x42000000",
    "int main(void) { for (;;) continue; }": r"endless loop .* in main",
    "int main(void) { for (volatile int i = 0;; i++) continue; }": r"has not ended after 131072 cycles.* in main",
}


@pytest.mark.parametrize("body", FAULTS, ids=range(len(FAULTS)))
def test_a_fault_names_its_cause(tmp_path, body):
    with pytest.raises(systolab.RunError, match=FAULTS[body]):
        with_main(tmp_path, body, **{"host.max_cycles": 100_000}).run(port="sim")


def test_a_program_that_does_not_fit_is_refused_before_the_port_is_opened(tmp_path):
    program = with_main(tmp_path, "volatile char big[32 << 20]; int main(void) { return big[0]; }")
    with pytest.raises(systolab.InputError, match=r"does not fit.* has 32 MiB"):
        program.run(port=tmp_path / "no port")


def test_the_bitstream_meets_its_clock(tmp_path):
    report = systolab.build_board("ulx3s", tmp_path)
    assert report.fmax_mhz >= 50 and report.cells["EHXPLLL"] == 1
    assert b"LFE5U-85F" in (tmp_path / "top.bit").read_bytes()[:100]
    assert systolab.load_target(tmp_path / "target.toml").model_dump() == report.target
