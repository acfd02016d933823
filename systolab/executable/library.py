"""Archives a program's object with its driver and a small runtime, as a static library for another processor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from systolab.compiler.host.codegen.elf import Pieces, global_symbols
from systolab.device import RUNTIME, Core
from systolab.executable.units import CORE, INCLUDE
from systolab.progress import Progress
from systolab.toolchain.builder import Unit, building
from systolab.toolchain.cross import CrossCompiler, Processor

_RUNTIME = (
    *(CORE / "program" / name for name in ("lowered.c", "memory.c", "printing.c")),
    *(RUNTIME / "export" / "library" / name for name in ("console.c", "system.c", "heap.c")),
    RUNTIME / "soc" / "firmware" / "math.c",
)


@dataclass(frozen=True)
class Library:
    archive: bytes
    needs: frozenset[str]
    """The symbols that the members which the program uses leave undefined."""


def build_library(program: Pieces, core: Core, processor: Processor, heap_bytes: int, progress: Progress) -> Library:
    with building(progress) as builder:
        cross = CrossCompiler(builder, processor)
        units = library_units(cross, core, heap_bytes)
        objects = builder.compile(units, step="Building the driver and the runtime")
        members = {"program.o": b"".join(program)}
        members |= {f"{unit.source.stem}.o": file.read_bytes() for unit, file in zip(units, objects, strict=True)}
        for name, content in members.items():
            (builder.scratch / name).write_bytes(content)
        archive = builder.scratch / "libprogram.a"
        cross.archive(archive, [builder.scratch / name for name in members])
        return Library(archive.read_bytes(), _undefined(members, "program.o"))


def library_units(cross: CrossCompiler, core: Core, heap_bytes: int) -> list[Unit]:
    drivers = [source for source in core.driver.values() if source.suffix == ".c"]
    includes = (INCLUDE, CORE, *dict.fromkeys(source.parent for source in drivers))
    defines = [f"-D{name}={value}" for name, value in {"SYSTOLAB_DEVICE": core.name, **core.defines}.items()]

    def flags(source: Path) -> Sequence[str]:
        return [f"-DPROGRAM_HEAP_BYTES={heap_bytes}"] if source.name == "heap.c" else defines

    return [cross.unit(source, ("-O2", "-ffreestanding", *flags(source)), includes) for source in (*drivers, *_RUNTIME)]


def _undefined(members: Mapping[str, bytes], root: str) -> frozenset[str]:
    """Pulls in members as a linker would."""
    symbols = {name: global_symbols(content) for name, content in members.items()}
    owners = {symbol: name for name, (defined, _) in symbols.items() for symbol in defined}
    pulled, undefined = [root], set()
    for name in pulled:
        for symbol in symbols[name][1]:
            if symbol not in owners:
                undefined.add(symbol)
            elif owners[symbol] not in pulled:
                pulled.append(owners[symbol])
    return frozenset(undefined)
