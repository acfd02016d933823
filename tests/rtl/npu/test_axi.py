"""The real driver and the bare npu, between cocotbext-axi's models. Every byte of memory is a guard byte."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from systolab.errors import RunError
from systolab.sim import npu
from tests.rtl.npu import calls, faults
from tests.rtl.npu.replay import check, replay, smallest
from tests.rtl.npu.streams import Stream

HERE = Path(__file__).parent
PAGE = 4096
BUSES = [128, *(pytest.param(bits, marks=pytest.mark.slow) for bits in (32, 64, 512))]


def axi_device(target):
    design = npu.design(target)
    bench = replace(design, files=(HERE / "axi_bench.vlt", *design.files), flags=("--x-initial", "unique"))
    power_up = (HERE / "random_power_up.cpp",)
    return replace(npu.device(target), bench=bench, bench_module="tests.rtl.npu.axi_bench", bench_sources=power_up)


def copy(source, destination, size, offset):
    """Bytes from memory to memory, through the scratchpad and the array."""
    window = {"in_height": 1, "in_width": 1, "input_row_pitch": 0, "input_pixel_pitch": 0, "channels": size}
    return [
        calls.Load(bank=calls.INPUTS, offset=offset, address=source, size=size),
        calls.Convolve(kind=calls.SUM, out_height=1, out_width=1, columns=size, input=offset, **window),
        calls.StoreQuantized(width=1, columns=size, address=destination, x_stride=0),
    ]


@pytest.mark.parametrize("bus_bits", BUSES)
@pytest.mark.parametrize("stall_seed", [0, 1], ids=["free", "back-pressure"])
def test_every_alignment_across_a_page_boundary(bus_bits, stall_seed, rng):
    word = bus_bits // 8
    sizes = [1, 2, word - 1, word, word + 1, 2 * word + 1]
    cases = [(lead, size) for lead in range(1, word + 1, -(-word // 8) | 1) for size in sizes] + [(70, 255)]
    program = []
    for index, (lead, size) in enumerate(cases):
        # Each copy has its own boundary, so no later one hides a stray byte.
        program += copy(PAGE - (lead * 3 + index) % word - 1, (2 + index) * PAGE - lead, size, offset=index * 5 % 64)
    memory = rng.integers(0, 256, (len(cases) + 3) * PAGE, np.uint8)
    check(smallest(4, bus_bits, stall_seed=stall_seed), "cocotb", program, memory, axi_device)


@pytest.mark.parametrize("bus_bits", BUSES)
def test_a_random_program_under_back_pressure(bus_bits, rng):
    target = smallest(4, bus_bits, stall_seed=int(rng.integers(1, 2**31)))
    stream = Stream(target, 3)
    check(target, "cocotb", stream.program(100), stream.memory(), axi_device)


@pytest.mark.parametrize(("name", "message"), [("load address", "a read"), ("store address", "a write")])
def test_an_error_reply_stops_the_queue(name, message):
    (fault,) = (fault for fault in faults.FAULTS if fault.name == name)
    with pytest.raises(RunError, match=f"memory answered {message} with an error"):
        replay(smallest(4, 128), "cocotb", fault.program(), np.zeros(64, np.uint8), axi_device)


def test_a_reset_ends_the_bursts_in_flight_legally():
    traffic = [calls.Load(bank=calls.INPUTS, size=2048), calls.Store(width=64, columns=4, address=PAGE, x_stride=17)]
    program = [calls.BeginOp(0), *traffic, calls.BeginOp(1), *copy(0, 0, 1, 0)]
    program += [calls.WriteRegister(faults.WATCHDOG_REGISTER, 9999)] * 25  # Time passes.
    program += [calls.Reset(), *copy(0, 100, 100, 0)]
    memory = np.arange(2 * PAGE).astype(np.uint8) | 1
    result = replay(smallest(4, 128, stall_seed=4), "cocotb", program, memory, axi_device)
    np.testing.assert_array_equal(result.memory[100:200], memory[:100])
    assert 0 < np.count_nonzero(result.memory[PAGE:] != memory[PAGE:]) < 900, "the store was cut short"
