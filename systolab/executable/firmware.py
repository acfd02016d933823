"""Links a program's objects with the runtime and the drivers into the firmware of a chip's core or an emulated host."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from systolab.device import RUNTIME, Chip
from systolab.errors import InputError
from systolab.executable.emulation import EmulatedHost
from systolab.executable.linking import compile_users
from systolab.executable.publish import publish
from systolab.executable.units import CORE, GENERIC_MAIN, INCLUDE
from systolab.progress import Progress
from systolab.toolchain.builder import Unit, building
from systolab.toolchain.cross import PROCESSORS, RV32IM, CrossCompiler
from systolab.toolchain.process import CommandError

SUFFIX = ".elf"
"""A launcher runs the file that has its own name and this suffix."""

_SOURCES = RUNTIME / "soc" / "firmware"
_MEMORY_START = 0x4000_0000  # As in runtime/soc/chip.h.


@dataclass(frozen=True)
class FirmwareJob:
    output: Path
    objects: Sequence[Path]
    entry: str
    """The symbol of the function whose first call is counted."""
    driver: Path | None
    """The user's `main`."""
    include_dirs: Sequence[Path]
    chip: Chip | EmulatedHost
    progress: Progress


def link_firmware(job: FirmwareJob) -> None:
    with building(job.progress) as builder:
        cross = CrossCompiler(builder, PROCESSORS[job.chip.host.cpu] if isinstance(job.chip, EmulatedHost) else RV32IM)
        users = []
        if job.driver:
            if job.driver.suffix != ".c":
                raise InputError(f"{job.driver}: a simulated core has no C++ library, so its driver must be a .c file")
            # The monitor finds the entry's return by the address of the call, so that must be no jump.
            compiler = [*cross.command, "-fno-optimize-sibling-calls"]
            users.append(compile_users(builder, compiler, job.driver.resolve(), 0, job.include_dirs))
        if isinstance(job.chip, EmulatedHost):
            units = job.chip.firmware_units(cross, _runtime(has_main=job.driver is not None))
        else:
            units = firmware_units(cross, job.chip, has_main=job.driver is not None)
        objects = builder.compile(units, step="Building the firmware's runtime")
        if drivers := [each for each, unit in zip(objects, units, strict=True) if "-flto" in unit.flags]:
            objects = [cross.merge(drivers), *(each for each in objects if each not in drivers)]
        script = "-T", str(_SOURCES / "firmware.ld"), f"--defsym=systolab_entry={job.entry}"
        wraps = [f"--wrap=__{name}sf3" for name in ("add", "sub", "mul", "div")]  # See soft_float.c.
        linked = builder.scratch / "firmware"
        try:
            inputs: list[str | Path] = [*script, *wraps, *(each.absolute() for each in job.objects), *objects, *users]
            cross.link(linked, inputs, log=builder.scratch / "link.log")
        except CommandError as error:
            if job.driver or "undefined symbol" in error.output:
                subject = (
                    f"{job.driver}: cannot be linked with the program" if job.driver else "cannot link the program"
                )
                raise InputError(f"{subject} and the core's C library\n{error.output}") from None
            raise
        _check_fit(linked, job.chip)
        publish(linked, job.output)


def firmware_units(cross: CrossCompiler, chip: Chip, *, has_main: bool) -> list[Unit]:
    sources = [*chip.drivers, *sorted(_SOURCES.glob("*.c")), *_runtime(has_main=has_main)]
    includes = (INCLUDE, CORE, RUNTIME / "soc", *dict.fromkeys(source.parent for source in chip.drivers))
    defines = ["-DSOC_HAS_BOOT_ROM"] * chip.has_boot_rom

    def flags(source: Path) -> tuple[str, ...]:
        """The drivers are inlined into each other. The C library's own loops must not become calls of that library."""
        if source in (*chip.drivers, _SOURCES / "board.c"):
            return "-O2", "-flto", "-DNPU_IS_COHERENT=1"
        return ("-O2", "-ffreestanding", *defines) if source.parent == _SOURCES else ("-O2",)

    units = [cross.unit(source, flags(source), includes) for source in sources]
    for block in chip.blocks:
        own = "-O2", *(f"-D{name}={value}" for name, value in block.defines.items())
        units += [
            cross.unit(each, own, (INCLUDE, *block.include_dirs, CORE, RUNTIME / "soc")) for each in block.sources
        ]
    return units


def _runtime(*, has_main: bool) -> list[Path]:
    """Its accounting is left out, since the launcher does it."""
    return [*sorted((CORE / "program").glob("*.c")), CORE / "lifetime.c", *[GENERIC_MAIN] * (not has_main)]


def _check_fit(image: Path, chip: Chip | EmulatedHost) -> None:
    with image.open("rb") as file:
        start = file.read(64)
        header, segment = ("<32xQ16xH", "<I20xQ8xQ8x") if start[4] == 2 else ("<28xI12xH", "<I8xI4xI8x")
        table, count = struct.unpack_from(header, start)
        file.seek(table)
        segments = struct.iter_unpack(segment, file.read(struct.calcsize(segment) * count))
    needed = max(address + size for kind, address, size in segments if kind == 1) - _MEMORY_START
    if needed > chip.memory_bytes:
        raise InputError(
            f"the firmware does not fit: with its stack it takes {needed / 2**20:,.1f} MiB,"
            f" and main memory has {chip.memory_bytes >> 20:,} MiB (host.memory_mib)"
        )
