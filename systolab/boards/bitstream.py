"""From a target on a board to its bitstream, through the flow of `systolab synth`."""

from pathlib import Path

from systolab import cache, toolchain
from systolab.boards.block_rams import replace_rom
from systolab.boards.design import PLACEHOLDER, BoardTarget
from systolab.boards.rom import rom_words
from systolab.errors import SynthesisError
from systolab.progress import Progress
from systolab.synth import families, flow, nextpnr, yosys
from systolab.synth.report import SynthesisReport, Timing
from systolab.toolchain.process import Command, run_logged
from systolab.toolchain.tools import companion


def build_bitstream(design: BoardTarget, seed: int, progress: Progress) -> tuple[Path, SynthesisReport]:
    """The bitstream in the cache, and its report. A design that does not fit or misses its clock is an error."""
    board, core = design.board, design.core(progress)
    rom = rom_words(design, board.divisor, progress)
    top = design.top_level(progress)
    pinout = nextpnr.Pinout(board.package, top / "top.lpf", board.clock_mhz, seed)
    report = flow.implement(core, pnr=True, speed_grade=board.speed_grade, pinout=pinout, progress=progress)
    synthesized = yosys.synthesize(core, families.ECP5, progress)
    placed = nextpnr.place_and_route(core, synthesized, board.speed_grade, progress, pinout)
    check_timing(nextpnr.achieved_mhz(placed), board.clock_mhz, report)
    tool = toolchain.find("nextpnr", progress)

    def build(entry: Path) -> None:
        with progress.step("Packing the bitstream"):
            placeholder = [int(word, 16) for word in (top / PLACEHOLDER).read_text().split()]
            (entry / "top.config").write_text(
                replace_rom((placed / nextpnr.CONFIGURATION).read_text(), placeholder, rom)
            )
            command: Command = [companion(tool, "ecppack"), "--compress", "top.config", "top.bit"]
            run_logged(command, entry / "ecppack.log", what="running ecppack")

    return cache.ensure(cache.folder("boards", "bitstream", [placed.name, rom]), build) / "top.bit", report


def check_timing(achieved_mhz: float, clock_mhz: float, timing: Timing) -> None:
    """`achieved_mhz` is not rounded, as that of `timing` is."""
    if achieved_mhz < clock_mhz:
        assert timing.critical_path is not None
        raise SynthesisError(
            f"timing is not met: the design reaches {achieved_mhz:.2f} MHz, and its clock is {clock_mhz:g} MHz\n"
            f"  the critical path runs from {timing.critical_path.start} to {timing.critical_path.end}\n"
            "  try another --seed, a smaller npu, or a lower clock_mhz in a copy of the board's description"
        )
