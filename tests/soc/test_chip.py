"""Programs as firmware on the chip's RTL."""

import re

import numpy as np
import pytest

import systolab
from tests.programs import function, integers, matmul, matmul_inputs, matmul_result
from tests.soc.programs import float_tail

pytestmark = pytest.mark.slow

SMALL = {"dim": 2, "scratchpad_kib": 4, "accumulator_kib": 1, "bus_bits": 32}


def on_chip(source, driver=None, **settings):
    return systolab.compile(source, "soc", settings=SMALL | settings, driver=driver)


@pytest.fixture
def with_main(tmp_path):
    def compile_with(body, **settings):
        headers = "".join(f"#include <{name}.h>\n" for name in ("stdio", "stdlib", "math"))
        (tmp_path / "main.c").write_text(f"{headers}{body}")
        return on_chip(matmul(2, 2, 2), tmp_path / "main.c", **settings)

    return compile_with


def test_floats_have_the_native_bits_and_every_cycle_has_one_operation(rng):
    a, b = integers(rng, (16, 16)), integers(rng, (16, 16))
    result = on_chip(float_tail(16)).run([a, b])
    np.testing.assert_array_equal(
        result.outputs["out0"], (a.astype(np.int32) @ b).astype(np.float32) * np.float32(0.37)
    )
    report, (timeline,) = result.report, result.report.timelines
    causes = sum(count for name, count in report.counters.items() if name == "busy" or name.startswith("wait_"))
    assert report.cycles == causes == sum(op.cycles for op in report.ops) == sum(length for _, length in timeline.spans)
    assert report.macs.accelerator == 16**3
    assert report.host_instructions < sum(timeline.activity["core"]) < report.cycles
    slowest = max(report.ops, key=lambda op: op.cycles)
    predicted = systolab.estimate(float_tail(16), "soc", settings=SMALL).ops[report.ops.index(slowest)]
    assert (slowest.name, slowest.placement) == ("arith.mulf", "host")
    assert predicted.predicted_cycles == pytest.approx(slowest.cycles, rel=0.25)


def test_both_backends_take_the_same_cycles(rng):
    program, inputs = on_chip(matmul(5, 9, 6)), matmul_inputs(rng, 5, 9, 6)
    linked, served = (program.run(inputs, backend=backend) for backend in ("verilator", "cocotb"))
    np.testing.assert_array_equal(served.outputs["out0"], matmul_result(*inputs))
    assert (served.report.ops, served.report.timelines) == (linked.report.ops, linked.report.timelines)


@pytest.mark.parametrize("stall_seed", [0, 7])
def test_dynamic_sizes_run_the_driver_on_the_core(rng, stall_seed):
    inputs = matmul_inputs(rng, *rng.integers(1, 24, 3))
    program = on_chip(matmul("?", "?", "?"), stall_seed=stall_seed)
    np.testing.assert_array_equal(program(*inputs), matmul_result(*inputs))


def test_the_math_library_is_within_the_last_place(rng):
    kind, values = "tensor<16xf32>", rng.uniform(-4, 4, 16).astype(np.float32)
    got = on_chip(function({"a": kind}, kind, f"%r = math.exp %a : {kind}"))(values)
    np.testing.assert_array_max_ulp(got, np.exp(values.astype(np.float64)).astype(np.float32), 1)


def test_a_driver_prints_and_its_folder_has_the_firmware(with_main, tmp_path):
    with_main('int main(void) { printf("%d %.3f %s", 7, sqrt(2), "last"); }').save(tmp_path / "saved")
    assert (tmp_path / "saved" / "program.elf").read_bytes()[:5] == b"\x7fELF\x01"
    assert systolab.load(tmp_path / "saved").run().stdout == "7 1.414 last"


def test_waves_show_the_core(tmp_path):
    on_chip(matmul(2, 2, 2)).run(waves=tmp_path / "chip.fst")
    # LZ4 compresses the signals' names, and so leaves a word as it is where it first occurs.
    assert b"Wishbone" in (tmp_path / "chip.fst").read_bytes()


FAULTS = {
    "int main(void) { __builtin_trap(); }": r"trap: the illegal instruction .* in main",
    "int main(int n, char **v) { return *(volatile int *)(v[0] + (n | 1)); }": r"trap: a load from the misaligned",
    "int main(int n, char **v) { return *(volatile int *)(64 * n); }": r"bus fault: nothing answers a load from 0x0*40",
    "int main(void) { return *(volatile int *)0x80005000; }": r"nothing answers a load from 0x80005000",
    "int main(int n, char **v) { volatile char big[1 << 21]; big[n] = 1; return big[n]; }": r"the stack overflowed",
    "int main(void) { for (;;) continue; }": r"never returns: .* endless loop .* in main",
    "int main(void) { for (volatile int i = 0;; i++) continue; }": r"has not ended after 300000 cycles",
}


@pytest.mark.parametrize("body", FAULTS, ids=range(len(FAULTS)))
def test_a_fault_names_its_cause(with_main, body):
    with pytest.raises(systolab.RunError, match=FAULTS[body]):
        with_main(body, **{"host.max_cycles": 300_000}).run()


def test_a_fault_names_the_operation_that_was_running():
    kind = "tensor<?xi32>"
    body = f"%e = tensor.empty(%n) : {kind}\n%r = linalg.fill ins(%x : i32) outs(%e : {kind}) -> {kind}"
    program = on_chip(function({"n": "index", "x": "i32"}, "tensor<?xi32>", body), **{"host.max_cycles": 100_000})
    with pytest.raises(systolab.RunError, match=r"the operation that was running: linalg\.fill"):
        program(1 << 20, 5)


def test_too_little_memory_is_named(with_main):
    with pytest.raises(systolab.InputError, match=r"firmware does not fit.* has 2 MiB"):
        with_main("volatile char big[1 << 21]; int main(void) { return big[0]; }", **{"host.memory_mib": 2}).run()
    with pytest.raises(systolab.RunError, match=re.escape("the heap is full")):
        on_chip(matmul(1024, 1024, 2), **{"host.memory_mib": 2}).run()
