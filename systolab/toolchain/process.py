"""Child processes that cannot outlive their parent."""

import io
import os
import selectors
import signal
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

from systolab.errors import ToolError

Command = Sequence[str | Path]

# Waits for the end of a pipe that only the parent holds, which the kernel closes however the parent dies.
_KEEPER = 'trap "" TERM HUP; read -r _; kill -s TERM 0; rm -rf -- "$@"; kill -s KILL 0'
_QUOTED_LINES = 20


class ProcessGroup:
    """A context manager that ends its processes and their children on exit, even if this process is killed.

    The group is led by a shell that outlives a killed parent just long enough to clean up, which includes
    deleting `scratch`. It takes no signal handler and no `preexec_fn`, so it works from any thread.
    """

    def __init__(self, scratch: Path | None = None) -> None:
        command = ["/bin/sh", "-c", _KEEPER, "systolab-keeper", *([str(scratch)] if scratch else [])]
        self._keeper = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.pathsep.join([os.defpath, os.environ.get("PATH", "")])},
            process_group=0,
        )
        self._members: list[subprocess.Popen[bytes]] = []
        self._lock = threading.Lock()  # No thread may add a member between the kill and the end of the group.

    def start(
        self,
        command: Command,
        *,
        stdout: IO[bytes],
        stderr: IO[bytes] | int = subprocess.STDOUT,
        stdin: int | None = subprocess.DEVNULL,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        pass_fds: Sequence[int] = (),
    ) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._keeper.returncode is not None:
                raise ToolError(f"cannot start {command[0]}: the work was cancelled")
            try:
                process = subprocess.Popen(
                    command,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    cwd=cwd,
                    env=env,
                    pass_fds=pass_fds,
                    process_group=self._keeper.pid,
                )
            except OSError as error:
                raise ToolError(f"cannot start {command[0]}: {error.strerror}") from error
            self._members.append(process)
        return process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._keeper.pid, signal.SIGKILL)
            for process in self._members:
                process.wait()
            self._keeper.communicate()


class CommandError(ToolError):
    """A tool ended with an error. `output` is the start of what it printed."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.output = output


def run_logged(
    command: Command, log: Path, *, what: str, env: Mapping[str, str] | None = None, group: ProcessGroup | None = None
) -> None:
    """Run a tool in the folder of `log`, which takes its output. If it fails, raise an error that quotes it."""
    if group is None:
        with ProcessGroup() as group:
            return run_logged(command, log, what=what, env=env, group=group)
    with log.open("wb") as output:
        status = group.start(command, stdout=output, cwd=log.parent, env=env).wait()
    if status != 0:
        quoted = "\n".join(log.read_text(errors="replace").splitlines()[:_QUOTED_LINES])
        raise CommandError(f"{what} failed: it {describe_status(status)}\n{quoted}\nlog: {log}", quoted)
    return None


def wait(process: subprocess.Popen[bytes], seconds: float) -> bool:
    """Whether `process` ends within `seconds`. `Popen.wait` polls, and would notice up to 50 ms late."""
    try:
        if process.poll() is None:
            with io.FileIO(os.pidfd_open(process.pid)) as handle, selectors.DefaultSelector() as selector:
                selector.register(handle, selectors.EVENT_READ)
                selector.select(seconds)
    except (AttributeError, OSError):  # An old kernel, or a sandbox.
        with suppress(subprocess.TimeoutExpired):
            process.wait(seconds)
    return process.poll() is not None


def describe_status(status: int) -> str:
    """How a process ended, to follow its name in a sentence."""
    if status >= 0:
        return f"exited with status {status}"
    name = next((each.name for each in signal.Signals if each == -status), f"signal {-status}")
    return f"was killed by {name} ({signal.strsignal(-status)})"
