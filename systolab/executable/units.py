"""Which C and C++ sources make up the runtime and each device, and how each is compiled."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from systolab.device import RUNTIME, Device
from systolab.toolchain.builder import Unit

INCLUDE = RUNTIME / "include"
CORE = RUNTIME / "core"
GENERIC_MAIN = RUNTIME / "posix" / "main.c"
LINK_ENVIRONMENT = RUNTIME / "link" / "environment.c"


@dataclass(frozen=True)
class Parts:
    """What one device adds to an executable."""

    units: tuple[Unit, ...]
    libraries: tuple[str, ...] = ()


def runtime_unit(source: Path) -> Unit:
    return Unit(source, ("-O2",), (INCLUDE, CORE))


def core_units() -> list[Unit]:
    """What every executable has: accounting, failure and exit hooks, on the POSIX layer."""
    return [runtime_unit(source) for source in (*sorted(CORE.glob("*.c")), RUNTIME / "posix" / "os.c")]


def support_units() -> list[Unit]:
    """The part of the core that is linked only with generated code."""
    return [runtime_unit(source) for source in sorted((CORE / "program").glob("*.c"))]


def device_units(device: Device, sources: Sequence[Path]) -> list[Unit]:
    """`sources`, compiled with the device's macros and headers."""
    defines = {"SYSTOLAB_DEVICE": device.name, **device.defines}
    flags = ("-O3", *(f"-D{name}={value}" for name, value in defines.items()))
    own = [each.parent for each in (*device.driver, *device.model, *device.harness, *device.bench_sources)]
    return [
        Unit(source, flags, tuple(dict.fromkeys([INCLUDE, source.parent, *own, *device.include_dirs])))
        for source in sources
    ]


def driver_units(device: Device) -> list[Unit]:
    """The device's driver, and its settings, which are linked in so that the executable can be started by hand."""
    settings = "".join(f'{{"{name}", {value}}},' for name, value in device.settings.items())
    *driver, environment = device_units(device, [*device.driver, LINK_ENVIRONMENT])
    return [*driver, environment.with_flags(f"-DSYSTOLAB_SETTINGS={settings}")]
