"""What a run records as FST, and where that goes. `sim/include/systolab/waves.h` does the recording."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from systolab import files
from systolab.device import Backend, Device
from systolab.errors import InputError
from systolab.executable import fst
from systolab.executable.backends import NAMES, backend_named
from systolab.progress import Progress

_MIB = 1 << 20
_LAST_CYCLE = 1 << 62
PERIOD_NS = 10  # As in sim/include/systolab/timing.h.


@dataclass(frozen=True, init=False)
class Waves:
    path: Path
    """With several devices, each gets its own file: `run.fst` becomes `run.NAME.fst`."""
    start: int = 0
    """The first cycle to record, as its device counts them."""
    stop: int | None = None
    """The first cycle not to record."""
    max_bytes: int = 256 * _MIB
    """Recording ends early to stay below this."""

    def __init__(
        self, path: str | os.PathLike[str], start: int = start, stop: int | None = stop, max_bytes: int = max_bytes
    ) -> None:
        for name, value in {"path": Path(path), "start": start, "stop": stop, "max_bytes": max_bytes}.items():
            object.__setattr__(self, name, value)
        if not 0 <= self.start < _LAST_CYCLE:
            raise InputError(f"waves: the first cycle is {self.start}, and must be from 0 to 2^62")
        if self.stop is not None and self.stop <= self.start:
            raise InputError(f"waves: the window from cycle {self.start} to cycle {self.stop} is empty")
        if self.max_bytes < _MIB:
            raise InputError(f"waves: the limit of size is {self.max_bytes} bytes, and must be at least 1 MiB")

    def check(self, backend: Backend) -> None:
        """Refuse now what would fail after the run."""
        if not backend_named(backend).simulates_rtl:
            choices = " or ".join(
                each.name for each in map(backend_named, NAMES) if each.simulates_rtl and not each.needs_port
            )
            raise InputError(f"waves: the backend {backend} simulates no RTL; use {choices}")
        if self.path.is_dir():
            raise InputError(f"{self.path}: is a folder")
        if not self.path.parent.is_dir() or not os.access(self.path.parent, os.W_OK):
            raise InputError(f"{self.path}: its folder is missing or cannot be written")

    def variables(self, devices: Sequence[Device], folder: Path) -> dict[str, str]:
        """The environment that makes the devices record into `folder`."""
        return {
            "SYSTOLAB_WAVES_FROM": str(self.start),
            "SYSTOLAB_WAVES_TO": str(min(self.stop or _LAST_CYCLE, _LAST_CYCLE)),
            "SYSTOLAB_WAVES_BYTES": str(self.max_bytes),
            **{device.variable("waves"): str(folder / f"{device.name}.fst") for device in devices},
        }

    @staticmethod
    def summary(recorded: Path) -> tuple[int, bool]:
        """The number of cycles in a file as the simulator left it, and whether the limit of size cut them short."""
        summary = recorded.with_name(f"{recorded.name}.summary")
        cycles, full = map(int, summary.read_text().split()) if summary.exists() else (0, 0)
        return cycles, bool(full)

    def collect(self, devices: Sequence[Device], folder: Path, progress: Progress) -> None:
        """Move what was recorded in `folder` to its place, and say what is missing from it."""
        for device in devices:
            name = self.path.name if len(devices) == 1 else f"{self.path.stem}.{device.name}{self.path.suffix}"
            destination, recorded = self.path.with_name(name), folder / f"{device.name}.fst"
            cycles, full = self.summary(recorded)
            if cycles == 0:
                progress.notice(f"{destination} was not written: {device.name} did not reach cycle {self.start}")
                continue
            limit = f"{self.max_bytes / _MIB:g} MiB"
            end = self.start + cycles
            if recorded.stat().st_size > self.max_bytes:  # The recorder can only estimate its next block's size.
                with recorded.open("r+b") as file:
                    end_time = fst.cut(file, self.max_bytes)
                if end_time is None:
                    progress.notice(f"{destination} was not written: even its first cycles take more than {limit}")
                    continue
                end, full = end_time // PERIOD_NS + 1, True
            with recorded.open("rb") as source, files.replacing(destination) as copy:
                shutil.copyfileobj(source, copy)
            if full:
                progress.notice(f"{destination} ends at cycle {end}, to stay below {limit}")
            if warning := files.suffix_warning(destination, "FST", ".fst"):
                progress.notice(f"{warning}; GTKWave's fst2vcd converts it to VCD")
