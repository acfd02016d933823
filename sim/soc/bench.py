"""The `cocotb` backend of the chip: clocks `soc_system.sv`, cycle for cycle as `harness.cpp` does."""

import struct

import cocotb
from cocotb.handle import HierarchyObject
from cocotb.triggers import FallingEdge, First, RisingEdge, Timer

from systolab.sim.server import PERIOD_NS, expect_length, serve

RUN = 1


@cocotb.test()
async def serve_launcher(dut: HierarchyObject) -> None:
    async def run(payload: bytes) -> bytes:
        expect_length(payload, 4)
        (cycles,) = struct.unpack("<I", payload)
        await RisingEdge(dut.clk_i)
        await FallingEdge(dut.clk_i)
        if cycles > 1 and not dut.attention_o.value:
            await First(RisingEdge(dut.attention_o), Timer((cycles - 1) * PERIOD_NS - 1, "ns"))
            await FallingEdge(dut.clk_i)
        return bytes(4)

    await serve(dut, {RUN: run})
