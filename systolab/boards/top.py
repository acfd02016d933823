"""Writes a board's top level and its pin constraints with LiteX: `python -m systolab.boards.top BOARD.json`.

The top level holds the PLL, LiteDRAM's controller and PHY, the boot ROM and `board_system`. This is the only module
that imports LiteX. It runs as a process of its own, since LiteX logs, and numbers its signals, through global state.
"""

import re
import sys
from pathlib import Path

from litedram import modules
from litedram.core.controller import LiteDRAMController
from litedram.core.crossbar import LiteDRAMCrossbar
from litedram.phy.gensdrphy import GENSDRPHY
from litex.build.generic_platform import IOStandard, Misc, Pins, Subsignal
from litex.build.io import DDROutput
from litex.build.lattice import LatticeECP5Platform
from litex.gen import LiteXContext
from litex.soc.cores.clock import ECP5PLL
from migen import Cat, ClockDomain, ClockSignal, If, Instance, Module, ResetInserter, ResetSignal, Signal

from systolab.boards.description import CAS_LATENCY, Board

_REFUSED = 2


def _platform(board: Board) -> LatticeECP5Platform:
    pins, level = board.pins, IOStandard(board.io_standard)
    sdram = [Subsignal(name, Pins(each)) for name, each in board.sdram.pins.model_dump().items()]
    resources = [
        ("clock", 0, Pins(pins.clock), level),
        ("rx", 0, Pins(pins.rx), level, Misc("PULLMODE=UP")),
        ("tx", 0, Pins(pins.tx), level),
        ("sdram", 0, *sdram, level, Misc("SLEWRATE=FAST")),
        *((name, 0, Pins(each), level) for name, each in (("leds", pins.leds), ("high", pins.high)) if each),
    ]
    return LatticeECP5Platform(f"LFE5U-85F-{board.speed_grade}BG381C", resources, toolchain="trellis")


def _top(board: Board, platform: LatticeECP5Platform) -> Module:
    top, hertz, pads = Module(), board.clock_mhz * 1e6, platform.request("sdram")
    top.clock_domains.cd_sys, top.clock_domains.cd_sdram = ClockDomain("sys"), ClockDomain("sdram")
    top.submodules.pll = pll = ECP5PLL()
    pll.register_clkin(platform.request("clock"), board.oscillator_mhz * 1e6)
    pll.create_clkout(top.cd_sys, hertz, margin=0)
    pll.create_clkout(top.cd_sdram, hertz, phase=90, margin=0, with_reset=False)
    top.specials += DDROutput(1, 0, pads.clock, ClockSignal("sdram"))

    chip = getattr(modules, board.sdram.chip)(hertz, "1:1")
    top.submodules.phy = phy = GENSDRPHY(pads, hertz, cl=CAS_LATENCY)
    controller = LiteDRAMController(phy.settings, chip.geom_settings, chip.timing_settings, hertz)
    top.submodules.controller = ResetInserter()(controller)
    top.submodules.crossbar = crossbar = LiteDRAMCrossbar(controller.interface)
    port, dfi = crossbar.get_port(), phy.dfi.p0

    # The controller is held in reset while the boot ROM drives the pins.
    enable, cke, ras, cas, we, running = (
        Signal(name=name) for name in ("enable", "cke", "ras", "cas", "we", "running")
    )
    address, index, word = Signal(13, name="address"), Signal(10, name="rom_index"), Signal(32, name="rom_word")
    by_rom = dfi.cs_n.eq(0), dfi.cke.eq(cke), dfi.ras_n.eq(~ras), dfi.cas_n.eq(~cas), dfi.we_n.eq(~we)
    top.comb += If(enable, controller.dfi.connect(phy.dfi)).Else(*by_rom, dfi.address.eq(address))
    top.comb += controller.reset.eq(~enable), port.wdata.valid.eq(1), port.rdata.ready.eq(1)
    if board.pins.leds:
        top.comb += platform.request("leds").eq(Cat(enable, running))
    if board.pins.high:
        top.comb += platform.request("high").eq(-1)

    top.specials += Instance("board_rom", name="i_rom", i_clk_i=ClockSignal(), i_index_i=index, o_word_o=word)
    inputs = {"clk": ClockSignal(), "rx": platform.request("rx"), "rom_word": word, "command_ready": port.cmd.ready}
    inputs |= {"write_taken": port.wdata.ready, "read_valid": port.rdata.valid, "read_data": port.rdata.data}
    outputs = {"tx": platform.request("tx"), "running": running, "rom_index": index, "sdram_address": address}
    outputs |= {"sdram_enable": enable, "sdram_cke": cke, "sdram_ras": ras, "sdram_cas": cas, "sdram_we": we}
    outputs |= {"command_valid": port.cmd.valid, "command_writes": port.cmd.we, "command_address": port.cmd.addr}
    outputs |= {"write_data": port.wdata.data, "write_strobe": port.wdata.we}
    top.specials += Instance(
        "board_system",
        name="i_system",
        i_rst_ni=~ResetSignal(),
        **{f"i_{name}_i": signal for name, signal in inputs.items()},
        **{f"o_{name}_o": signal for name, signal in outputs.items()},
    )
    return top


def _check_chip(board: Board) -> None:
    chip = getattr(modules, board.sdram.chip, modules.SDRModule)
    if getattr(chip, "memtype", None) != "SDR" or not hasattr(chip, "nbanks"):
        raise ValueError(f"sdram.chip: LiteDRAM knows no SDR chip '{board.sdram.chip}'")
    if (chip.nbanks, chip.nrows, 2 * chip.nbanks * chip.nrows * chip.ncols) != (4, 8192, board.sdram.mib << 20):
        raise ValueError(f"sdram: {board.sdram.chip} is not {board.sdram.mib} MiB in 4 banks of 8,192 rows of 16 bits")


def _amended(verilog: str) -> str:
    verilog = re.sub(r"(?m)^//.*\n", "", verilog)  # LiteX dates the file, and the cache must see the same text.
    verilog = re.sub(r"input(?= .* sdram_dq,)", "inout", verilog)
    # Yosys gets `board_system` already elaborated, while a simulator needs its parameters here.
    return re.sub(r"(?m)^board_system ", "board_system\n`ifndef SYNTHESIS\n`BOARD_PARAMETERS\n`endif\n", verilog)


def main() -> None:
    board = Board.model_validate_json(Path(sys.argv[1]).read_bytes())
    try:
        _check_chip(board)
        platform = LiteXContext.platform = _platform(board)
        platform.build(_top(board, platform), build_dir=".", build_name="top", run=False)
    except ValueError as error:
        Path("refusal.txt").write_text(str(error))
        sys.exit(_REFUSED)
    Path("top.v").write_text(_amended(Path("top.v").read_text()))


if __name__ == "__main__":
    main()
