"""The `cocotb` backend of the chip: clocks `soc_system.sv`, cycle for cycle as `harness.cpp` does."""

import struct

import cocotb
from cocotb.handle import HierarchyObject, LogicObject
from cocotb.triggers import FallingEdge, First, RisingEdge, Timer

from systolab.sim.server import PERIOD_NS, expect_length, serve

RUN = 1


@cocotb.test()
async def serve_launcher(dut: HierarchyObject) -> None:
    clock, attention = dut.clk_i, dut.attention_o
    assert isinstance(clock, LogicObject) and isinstance(attention, LogicObject)

    async def run(payload: bytes) -> bytes:
        expect_length(payload, 4)
        (cycles,) = struct.unpack("<I", payload)
        await RisingEdge(clock)
        await FallingEdge(clock)
        if cycles > 1 and not attention.value:
            await First(RisingEdge(attention), Timer((cycles - 1) * PERIOD_NS - 1, "ns"))
            await FallingEdge(clock)
        return bytes(4)

    await serve(dut, {RUN: run})
