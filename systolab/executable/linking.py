"""Links a program's objects with the runtime and its devices into a native executable."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from systolab.device import Backend, Device
from systolab.errors import InputError
from systolab.executable.publish import publish
from systolab.executable.units import GENERIC_MAIN, INCLUDE, Parts, core_units, runtime_unit, support_units
from systolab.progress import Progress
from systolab.toolchain.builder import Builder, Unit, building
from systolab.toolchain.process import CommandError

_CXX_SUFFIXES = (".cc", ".cpp", ".cxx", ".C")


@dataclass(frozen=True)
class LinkJob:
    output: Path
    objects: Sequence[Path]
    """Generated code, compiled for the target's platform."""
    c_sources: Sequence[Path]
    """One of them has `main`. Any but `GENERIC_MAIN` is the user's: it is never cached, and may raise InputError."""
    devices: Sequence[Device]
    include_dirs: Sequence[Path]
    """For the user's sources."""
    waves: bool
    """Whether the executable must be able to record them."""
    progress: Progress
    units: Sequence[Unit] = ()
    """Further sources of the runtime, such as a launcher that has `main`."""


def link_native(job: LinkJob, backend: Backend, parts_of: Callable[[Builder, Device], Parts]) -> None:
    sources = [source.resolve() for source in job.c_sources]
    own = [source for source in sources if source == GENERIC_MAIN]
    users = [source for source in sources if source not in own]

    with building(job.progress) as builder:
        # The user's sources come first, so that a typo shows before a long build.
        user_objects = [
            compile_users(builder, _native_compiler(builder, source), source, index, job.include_dirs)
            for index, source in enumerate(users)
        ]
        parts = [parts_of(builder, device) for device in job.devices]
        units = [*(unit for part in parts for unit in part.units), *core_units(), *map(runtime_unit, own), *job.units]
        units += support_units() if job.objects else []
        cached_objects = dict.fromkeys(builder.compile(units, step=f"Building the {backend} backend"))

        inputs: list[str | Path] = [*user_objects, *(each.absolute() for each in job.objects), *cached_objects]
        inputs += [flag for part in parts for flag in part.libraries]
        cxx = any(unit.language == "c++" for unit in units) or any(source.suffix != ".c" for source in users)
        linked = builder.scratch / "program"
        try:
            builder.link(linked, inputs, cxx=cxx, log=builder.scratch / "link.log")
        except CommandError as error:
            if users:
                raise InputError(f"{users[0]}: cannot be linked with the program\n{error.output}") from None
            raise CommandError(f"linking failed\n{error.output}", error.output) from None
        publish(linked, job.output)


def _native_compiler(builder: Builder, source: Path) -> list[str]:
    return [str(builder.tool("cc" if source.suffix == ".c" else "c++").path), "-pipe", "-fPIE"]


def compile_users(
    builder: Builder, compiler: Sequence[str], source: Path, index: int, include_dirs: Sequence[Path]
) -> Path:
    """The object of a user's source, which is never cached."""
    if not source.is_file():
        raise InputError(f"{source}: no such file")
    if source.suffix not in (".c", *_CXX_SUFFIXES):
        raise InputError(f"{source}: a driver's name must end in .c, or for C++ in {', '.join(_CXX_SUFFIXES)}")
    includes = [f"-I{folder.absolute()}" for folder in (*include_dirs, INCLUDE)]
    output, log = builder.scratch / f"driver{index}.o", builder.scratch / f"driver{index}.log"
    try:
        command = [*compiler, "-O2", "-ffp-contract=off", *includes, "-c", str(source)]
        builder.run([*command, "-o", output], log, what=f"compiling {source}")
    except CommandError as error:
        raise InputError(f"{source}: does not compile\n{error.output}") from None
    if warnings := log.read_text(errors="replace").strip():
        builder.progress.notice(warnings)
    return output
