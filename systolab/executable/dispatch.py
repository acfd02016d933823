"""Links and runs with the backend of a given name."""

from collections.abc import Callable, Sequence
from pathlib import Path

from systolab.device import Backend, Device
from systolab.errors import InputError
from systolab.executable.backends import backend_named
from systolab.executable.linking import LinkJob
from systolab.executable.running import Outcome, RunJob
from systolab.executable.waves import Waves
from systolab.progress import SILENT, Progress
from systolab.toolchain.builder import Unit


def link(
    output: Path,
    objects: Sequence[Path],
    c_sources: Sequence[Path],
    devices: Sequence[Device],
    backend: Backend,
    *,
    include_dirs: Sequence[Path] = (),
    waves: bool = False,
    units: Sequence[Unit] = (),
    progress: Progress = SILENT,
) -> None:
    """Make the executable `output`. `LinkJob` describes the arguments."""
    if len({device.name for device in devices}) < len(devices):
        raise InputError(f"two devices have the same name: {', '.join(device.name for device in devices)}")
    backend_named(backend).link(LinkJob(output, objects, c_sources, devices, include_dirs, waves, progress, units))


def execute(
    executable: Path,
    arguments: Sequence[str],
    devices: Sequence[Device],
    backend: Backend,
    *,
    waves: Waves | None = None,
    progress: Progress = SILENT,
    on_op: Callable[[int], None] | None = None,
    name_op: Callable[[int], str] | None = None,
) -> Outcome:
    """Run what `link` made for the same `devices` and `backend`, in the current folder.

    Raises InputError if the program exits with status 2 and a message, and RunError for any other failure.
    """
    if waves:
        waves.check(backend)
    return backend_named(backend).run(RunJob(executable, arguments, devices, waves, progress, on_op, name_op))
