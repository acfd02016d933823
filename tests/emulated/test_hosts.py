"""Programs on the hosts that an instruction-set simulator runs."""

import numpy as np
import pytest

import systolab
from systolab.errors import InputError, RunError
from tests.emulated.programs import convolution, quantizing
from tests.networks import save_three_layers
from tests.programs import matmul, matmul_inputs, matmul_result

slow = pytest.mark.slow
VECTORS = {"host.cpu": "rv64gcv"}


@pytest.mark.parametrize(
    "make", [lambda rng: convolution(rng, 8, 4, 16), lambda rng: quantizing(rng, 2051)], ids=["conv", "quantize"]
)
def test_vectors_give_the_same_bits_in_a_third_of_the_instructions(make, rng):
    source, inputs, expected = make(rng)
    counts = []
    for settings in {"host.cpu": "rv64gc"}, VECTORS, VECTORS | {"host.vlen": 256}:
        result = systolab.compile(source, backend="cpu", settings=settings).run(inputs)
        assert result.outputs["out0"].tobytes() == expected.tobytes()
        assert result.report.cycles is None
        assert result.report.host_instructions == sum(op.host_instructions for op in result.report.ops)
        counts.append(result.report.host_instructions)
    assert counts[2] < counts[1] <= counts[0] / 3


@pytest.mark.parametrize("backend", ["model", *(pytest.param(name, marks=slow) for name in ("verilator", "cocotb"))])
def test_the_tiles_driver_runs_on_the_host(backend, rng):
    inputs = matmul_inputs(rng, 9, 20, 11)
    result = systolab.compile(matmul(9, 20, 11), backend=backend, settings=VECTORS).run(inputs)
    np.testing.assert_array_equal(result.outputs["out0"], matmul_result(*inputs))
    assert result.report.macs.accelerator == 9 * 20 * 11
    assert result.report.cycles == systolab.compile(matmul(9, 20, 11), backend=backend).run(inputs).report.cycles


@slow
@pytest.mark.parametrize("backend", ["model", "verilator"])
def test_the_npu_runs_recorded_and_encoded_commands(backend, tmp_path, rng):
    settings = VECTORS | {"dim": 2, "scratchpad_kib": 4, "accumulator_kib": 1, "bus_bits": 32}
    network = systolab.compile(save_three_layers(tmp_path / "net.onnx"), "npu", backend=backend, settings=settings)
    report = network.run(check=True).report
    assert report.macs.accelerator == report.macs.total
    assert (report.cycles is not None) == (backend == "verilator")
    inputs = matmul_inputs(rng, 7, 21, 19)
    found = systolab.compile(matmul("?", 21, 19), "npu", backend=backend, settings=settings)(*inputs)
    np.testing.assert_array_equal(found, matmul_result(*inputs))


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("*(volatile int *)0x7000 = 1;", r"a store to 0x7000, where there is no memory, at pc \w+, in main"),
        ("for (volatile int i = 0;;) i++;", r"has not ended after 50000 cycles, and is at pc \w+, in main"),
    ],
)
def test_a_fault_names_its_place(body, message, tmp_path):
    (tmp_path / "main.c").write_text(f"int main(void) {{ {body} }}")
    settings = VECTORS | {"host.max_cycles": 50_000}
    with pytest.raises(RunError, match=message):
        systolab.compile(matmul(2, 2, 2), backend="cpu", settings=settings, driver=tmp_path / "main.c").run()


def test_an_instruction_that_ignores_lmul_touches_one_register(tmp_path):
    code = "vsetivli zero, 4, e64, m2, ta, ma; vmv.s.x v9, %1; vmv.s.x v8, zero; vs1r.v v9, (%0)"
    (tmp_path / "main.c").write_text(
        "#include <stdio.h>\nint main(void) { long words[2];"
        f'__asm__ volatile("{code}" :: "r"(words), "r"(42L) : "memory", "v8", "v9"); printf("%ld", words[0]); }}'
    )
    program = systolab.compile(matmul(2, 2, 2), backend="cpu", settings=VECTORS, driver=tmp_path / "main.c")
    assert program.run().stdout == "42"


def test_a_block_is_refused_by_name():
    with pytest.raises(InputError, match=r"the block fft .* the core rv64gcv"):
        systolab.compile(matmul(2, 2, 2), settings=VECTORS, plugins=["fft"])
