"""A board as the chip that firmware runs on. Its launcher is the simulated chip's, with a serial line behind it."""

from dataclasses import replace

from systolab.boards.design import BoardTarget
from systolab.boards.rom import identity, rom_words
from systolab.device import RUNTIME, SIM, SIMULATED_PORT, Chip, Design, rtl_folder
from systolab.progress import Progress
from systolab.sim import soc

SIMULATED_DIVISOR = 2
"""The cycles of a bit in the simulation, which would otherwise spend nearly all its time on the serial line."""

_RUNTIME, _SIM = RUNTIME / "board", SIM / "board"


def chip(design: BoardTarget, port: str | None, progress: Progress) -> Chip:
    """Without a `port`, the launcher takes it from its environment."""
    simulated = soc.chip(design.target, progress)
    launcher = [source for source in simulated.device.driver if source.name != "shared.c"]
    device = replace(
        simulated.device,
        name="board",
        driver=(*launcher, *sorted((_RUNTIME / "launcher").glob("*.c"))),
        defines={"BOARD_DESIGN": f'"{identity(design, progress)}"'},
        include_dirs=(*simulated.device.include_dirs, _RUNTIME),
        settings={**simulated.device.settings, "baud": design.board.baud},
        variables={"port": port} if port else {},
        rtl=design.system(progress),
        harness=(),
        transport=(_RUNTIME / "serial.c",),
    )
    if port == SIMULATED_PORT:
        words = ",".join(map(str, rom_words(design, SIMULATED_DIVISOR, progress)))
        device = replace(
            device,
            defines={**device.defines, "BOARD_DIVISOR": SIMULATED_DIVISOR, "BOARD_ROM_WORDS": words},
            settings={**device.settings, "lose_byte": 0},
            rtl=bench(design, progress),
            harness=(_SIM / "harness.cpp",),
            transport=(),
        )
    return replace(simulated, device=device, has_boot_rom=True)


def bench(design: BoardTarget, progress: Progress) -> Design:
    """The bitstream's top level, with models of its primitives and of the SDRAM."""
    shell = design.top_level(progress) / "top.v", rtl_folder() / "board" / "board_rom.v"
    waivers = SIM / "soc" / "vexriscv.vlt", _SIM / "litex.vlt"
    files = *waivers, *design.system(progress).files, *shell, *sorted(_SIM.glob("*.sv"))
    parameters = {"MEMORY_BITS": design.board.address_bits, "CLOCK_KHZ": round(design.board.clock_mhz * 1000)}
    overrides = ",".join(f".{name}({value})" for name, value in design.system(progress).parameters.items())
    return Design("board_bench", files, parameters, (f"-DBOARD_PARAMETERS=#({overrides})", "--timescale", "1ns/1ns"))
