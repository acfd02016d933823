"""Turns a failed run into an error that names its cause, and keeps its log."""

import re
import shutil
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from systolab import cache
from systolab.errors import InputError, RunError
from systolab.executable.servers import Server
from systolab.toolchain.process import describe_status

_QUOTED_LINES = 10
_READ_BYTES = 1 << 20
_KEPT_LOGS = 32
_REFUSED = 2


def raise_any_fault(status: int, servers: Sequence[Server], folder: Path, running: str = "") -> None:
    """Judge a run by the program's exit status, its simulators, and the files that they left in `folder`.

    `running` is the operation in which the program ended, if that is known.
    """
    stdout, stderr = _tail(folder / "stdout"), _tail(folder / "stderr")
    message = [line.removeprefix("error: ") for line in stderr[-_QUOTED_LINES:]]
    if status == _REFUSED and message:
        raise InputError("\n".join(message))

    causes = []
    if status != 0:
        causes += [
            f"the program {describe_status(status)}",
            *(message or _errors_in(stdout) or stdout[-_QUOTED_LINES:]),
            *([f"the operation that was running: {running}"] if running else []),
        ]
    elif not (folder / "counters").exists():
        causes += ["the program ended without its exit handlers: return from main, or call exit"]
    for server in servers:
        causes += _server_faults(server)
    if causes:
        first, *rest = causes
        raise RunError("\n".join([first, *(f"  {line}" for line in rest), *_keep_evidence(folder, servers)]))


def _server_faults(server: Server) -> list[str]:
    name, status = f"the simulator of {server.device.name}", server.process.returncode
    if status is None:
        return [f"{name} did not end, and was killed"]
    if status != 0:
        return [f"{name} {describe_status(status)}", *_errors_in(_tail(server.log))]
    if not server.results.exists():
        return [f"{name} ended without running its bench", *_errors_in(_tail(server.log))]
    return [f"{name} failed: {failure}" for failure in server.failures()]


def _errors_in(lines: list[str]) -> list[str]:
    """The first line that Verilator printed for `$fatal` or a failed assertion, or that names a Python exception."""
    return [line for line in lines if re.search(r"%(Error|Fatal)|^[\w.]*(Error|Exception): ", line)][:1]


def _tail(path: Path) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _READ_BYTES))
        return [line for line in file.read().decode(errors="replace").splitlines() if line.strip()]


def _keep_evidence(folder: Path, servers: Sequence[Server]) -> list[str]:
    """Move the logs, and any waves, into the cache. Returns lines that say where they are."""
    sections = {"the program's stdout": folder / "stdout", "the program's stderr": folder / "stderr"}
    sections |= {f"the simulator of {server.device.name}": server.log for server in servers}
    try:
        logs = cache.root() / "logs"
        logs.mkdir(parents=True, exist_ok=True)
        for old in sorted(filter(Path.is_dir, logs.iterdir()))[:-_KEPT_LOGS]:  # The compiler's logs are files.
            shutil.rmtree(old, ignore_errors=True)
        kept = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-", time.gmtime()), dir=logs))
        with (kept / "run.log").open("wb") as log:
            for title, path in sections.items():
                log.write(f"==== {title}\n".encode())
                with path.open("rb") as section:
                    shutil.copyfileobj(section, log)
        waves = [shutil.move(file, kept) for file in folder.glob("*.fst")]
    except OSError as error:
        return [f"the log could not be kept: {error}"]
    return [*(f"waves up to the failure: {file}" for file in waves), f"log: {kept / 'run.log'}"]
