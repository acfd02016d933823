"""From a target on a board to its bitstream, through the flow of `systolab synth`."""

import shutil
from pathlib import Path

from systolab import cache, toolchain
from systolab.boards.design import PLACEHOLDER, BoardTarget
from systolab.boards.rom import rom_words
from systolab.errors import SynthesisError
from systolab.progress import Progress
from systolab.synth import families, flow, nextpnr, yosys
from systolab.synth.report import SynthesisReport
from systolab.toolchain.process import run_logged
from systolab.toolchain.tools import companion


def build_bitstream(design: BoardTarget, seed: int, progress: Progress) -> tuple[Path, SynthesisReport]:
    """The bitstream in the cache, and its report. A design that does not fit or misses its clock is an error."""
    board, core = design.board, design.core(progress)
    rom = "".join(f"{word:08x}\n" for word in rom_words(design, board.divisor, progress))
    top = design.top_level(progress)
    pinout = nextpnr.Pinout(board.package, top / "top.lpf", board.clock_mhz, seed)
    report = flow.implement(core, pnr=True, speed_grade=board.speed_grade, pinout=pinout, progress=progress)
    check_timing(report, board.clock_mhz)
    synthesized = yosys.synthesize(core, families.ECP5, progress)
    placed = nextpnr.place_and_route(core, synthesized, board.speed_grade, progress, pinout)
    tool = toolchain.find("nextpnr", progress)

    def build(entry: Path) -> None:
        # WebAssembly builds reach only the files below their current folder.
        shutil.copy(placed / nextpnr.CONFIGURATION, entry)
        shutil.copy(top / PLACEHOLDER, entry)
        (entry / "boot.hex").write_text(rom)
        commands = {
            "ecpbram": ("-i", nextpnr.CONFIGURATION, "-o", "top.config", "-f", PLACEHOLDER, "-t", "boot.hex"),
            "ecppack": ("--compress", "top.config", "top.bit"),
        }
        with progress.step("Packing the bitstream"):
            for name, arguments in commands.items():
                run_logged([companion(tool, name), *arguments], entry / f"{name}.log", what=f"running {name}")

    return cache.ensure(cache.folder("boards", "bitstream", [placed.name, rom]), build) / "top.bit", report


def check_timing(report: SynthesisReport, clock_mhz: float) -> None:
    assert report.fmax_mhz is not None and report.critical_path is not None
    if report.fmax_mhz < clock_mhz:
        raise SynthesisError(
            f"timing is not met: the design reaches {report.fmax_mhz} MHz, and the board's clock is {clock_mhz:g} MHz\n"
            f"  the critical path runs from {report.critical_path.start} to {report.critical_path.end}\n"
            "  try another --seed, a smaller npu, or a lower clock_mhz in a copy of the board's description"
        )
