"""Builds the boot ROM's contents: the program of runtime/board/rom, and its settings."""

import struct
from pathlib import Path

from systolab import cache
from systolab.boards.design import ROM_WORDS, BoardTarget
from systolab.device import RUNTIME
from systolab.progress import Progress
from systolab.toolchain.builder import building
from systolab.toolchain.cross import RV32IM, CrossCompiler

_SOURCES = RUNTIME / "board" / "rom"
_SETTINGS = struct.Struct("<I252s")  # `rom_settings` of rom.c


def identity(design: BoardTarget, progress: Progress) -> str:
    """What the ROM says of its design, and what a launcher expects: the parameters, and a digest of the rest."""
    system = design.system(progress)
    rom = [*sorted(_SOURCES.iterdir()), RUNTIME / "board" / "protocol.h"]
    digest = cache.digest([system.files, rom, design.board.model_dump_json(exclude={"npu"})])
    return " ".join(f"{name.lower()}={value}" for name, value in {**system.parameters, "sources": digest[:12]}.items())


def rom_words(design: BoardTarget, divisor: int, progress: Progress) -> tuple[int, ...]:
    """`divisor` is the cycles of a bit on the serial line."""
    settings = _SETTINGS.pack(divisor, identity(design, progress).encode())
    return struct.unpack(f"<{ROM_WORDS}I", _program(progress).ljust(4 * ROM_WORDS - len(settings), b"\0") + settings)


def _program(progress: Progress) -> bytes:
    with building(progress) as builder:
        cross, script = CrossCompiler(builder, RV32IM), _SOURCES / "rom.ld"
        unit = cross.unit(_SOURCES / "rom.c", ("-Os", "-ffreestanding"), (RUNTIME / "board", RUNTIME / "soc"))
        (program,) = builder.compile([unit], step="Building the boot ROM")

        def build(entry: Path) -> None:
            cross.link(entry / "rom.bin", ["--oformat=binary", "-T", script, program], log=entry / "link.log")

        return (cache.ensure(cache.folder("boards", "rom", [program, script]), build) / "rom.bin").read_bytes()
