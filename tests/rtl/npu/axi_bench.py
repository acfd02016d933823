"""A backend whose both ports are cocotbext-axi's: an independent check of the npu's AXI."""

import itertools
import logging
import mmap
import os
import random
import struct
from functools import cached_property
from pathlib import Path

import cocotb
from cocotb.triggers import ClockCycles, First, RisingEdge
from cocotbext.axi import AxiBus, AxiLiteBus, AxiLiteMaster, AxiResp, AxiSlave

from systolab.sim.npu.bench import AWAIT_INTERRUPT, READ_REGISTER, WRITE_REGISTER
from systolab.sim.server import serve

DMA_BASE = 0x1000_0000


class DmaMemory:
    """An exception here becomes SLVERR."""

    @cached_property
    def _bytes(self):
        with Path(os.environ["SYSTOLAB_NPU_SHARED_MEMORY"]).open("r+b") as file:
            return mmap.mmap(file.fileno(), 0)

    async def read(self, address, length):
        self._bytes.seek(address - DMA_BASE)
        return self._bytes.read(length)

    async def write(self, address, data):
        self._bytes.seek(address - DMA_BASE)
        self._bytes.write(data)


def pauses(rng):
    while True:
        yield from itertools.repeat(rng.random() < 0.4, rng.choice([1, 1, 2, 3, 12]))


async def hold_steady(dut, channel, *fields):
    """AXI's rule for a sender: once valid, nothing changes until the receiver is ready."""
    valid, ready, *payload = (getattr(dut, f"m_axi_{channel}{name}") for name in ("valid", "ready", *fields))
    held = None
    while True:
        await RisingEdge(dut.clk_i)
        offered = [signal.value for signal in payload] if valid.value and dut.rst_ni.value else None
        assert held is None or held == offered, f"{channel} changed while it waited"
        held = None if ready.value else offered


@cocotb.test()
async def serve_through_axi(dut):
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.ERROR)
    reset = {"clock": dut.clk_i, "reset": dut.rst_ni, "reset_active_level": False}
    host = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), **reset)
    memory = AxiSlave(AxiBus.from_prefix(dut, "m_axi"), target=DmaMemory(), **reset)
    if seed := int(cocotb.plusargs["stall_seed"]):
        rng = random.Random(seed)
        for port in (host, memory):
            writes, reads = port.write_if, port.read_if
            for channel in (writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel):
                channel.set_pause_generator(pauses(rng))
    for channel in (("ar", "addr", "len"), ("aw", "addr", "len"), ("w", "data", "strb", "last")):
        cocotb.start_soon(hold_steady(dut, *channel))

    async def read_register(payload):
        reply = await host.read(*struct.unpack("<I", payload), 4)
        assert reply.resp == AxiResp.OKAY
        return reply.data

    async def write_register(payload):
        reply = await host.write(*struct.unpack("<I", payload[:4]), payload[4:])
        assert reply.resp == AxiResp.OKAY
        return bytes(4)

    async def await_interrupt(_):
        await RisingEdge(dut.clk_i)
        if not dut.irq_o.value:
            await First(RisingEdge(dut.irq_o), ClockCycles(dut.clk_i, 2000))
        return struct.pack("<I", int(dut.irq_o.value))

    await serve(dut, {READ_REGISTER: read_register, WRITE_REGISTER: write_register, AWAIT_INTERRUPT: await_interrupt})
