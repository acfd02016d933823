"""The sources of a host that runs on an instruction-set simulator: those of its firmware, and its launcher."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from systolab.device import RUNTIME, SIM, Device
from systolab.executable.units import CORE, INCLUDE, device_units
from systolab.progress import Progress
from systolab.target.host import Host
from systolab.toolchain.builder import Unit
from systolab.toolchain.cross import CrossCompiler
from systolab.toolchain.packages import EMULATOR
from systolab.toolchain.tools import fetch

_SOURCES = RUNTIME / "emulated"
_CHIP = RUNTIME / "soc" / "firmware"
_INCLUDES = (INCLUDE, CORE, RUNTIME / "soc", _CHIP, _SOURCES, RUNTIME / "npu")


@dataclass(frozen=True)
class EmulatedHost:
    """The drivers run on it. Whatever stands behind them on the backend is linked into the launcher."""

    host: Host
    devices: Sequence[Device]

    @property
    def memory_bytes(self) -> int:
        return self.host.memory_mib << 20

    def firmware_units(self, cross: CrossCompiler, runtime: Sequence[Path]) -> list[Unit]:
        """`runtime` is what all firmware shares. Start-up, files and the heap are the chip's too."""
        system = [
            *(_CHIP / f"{name}.c" for name in ("start", "os", "heap", "math")),
            *sorted(_SOURCES.glob("firmware/*.c")),
        ]
        units = [cross.unit(source, ("-O2", "-ffreestanding", "-DSOC_IS_EMULATED"), _INCLUDES) for source in system]
        units += [cross.unit(source, ("-O2",), _INCLUDES) for source in runtime]
        for device in self.devices:
            for unit in device_units(device, [*device.firmware, _SOURCES / "link.c"]):
                flags = *unit.flags, "-O2", "-include", "firmware/emulated.h"
                units.append(cross.unit(unit.source, flags, (*unit.include_dirs, *_INCLUDES)))
        return units

    def launcher_unit(self, progress: Progress) -> Unit:
        host = self.host
        settings = host.vlen, self.memory_bytes, host.max_cycles, host.hertz
        command = sys.executable, "-I", SIM / "emulator.py", fetch(EMULATOR, progress), *settings
        flags = (
            f"-DEMULATOR={','.join(_c_string(str(word)) for word in command)}",
            f"-DDEVICES={' '.join(f'DEVICE({device.name})' for device in self.devices)}",
        )
        return Unit(_SOURCES / "launcher.c", ("-O2", *flags), (INCLUDE, _SOURCES))


def _c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in os.fsencode(text)) + '"'
