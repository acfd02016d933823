"""Ends a command soon after a signal, whatever it is doing.

Python runs a signal's handler only between two bytecodes, and one call of MLIR or LLVM can take minutes. So each
handler here serves once, after which its signal is fatal again, and a watchdog process repeats the signal half a
second later. A command that can unwind has done so by then. For one that cannot, `ProcessGroup` cleans up.
"""

import atexit
import ctypes
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from systolab.toolchain.process import ProcessGroup

# Reads signals' numbers, which Python's C handler writes as single bytes. The arguments are the numbers to repeat.
_WATCHDOG = """
while number=$(od -An -N1 -tu1) && [ -n "$number" ]; do
  for wanted; do
    if [ $number = $wanted ]; then sleep 0.5; kill -$wanted $PPID; fi
  done
done
"""
_PR_SET_PDEATHSIG = 1


@contextmanager
def ending_on(numbers: Sequence[int] = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)) -> Iterator[None]:
    """Wrap a process's whole work in this, on its main thread. Ignored signals, as under `nohup`, stay ignored."""
    received: list[int] = []

    def unwind(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    numbers = [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
    atexit.register(_skip_teardown, received)  # Registered first, so that it runs after every cleanup.
    _start_watchdog(numbers)
    for number in numbers:
        signal.signal(number, unwind)
        _reset_on_delivery(number)
    try:
        yield
    finally:
        if received:  # On its way through native code, the handler's exception may have become another.
            sys.exit(128 + received[0])


def end_with_parent() -> None:
    """Have the kernel send SIGTERM to this process when the thread that started it ends."""
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))


def _skip_teardown(received: Sequence[int]) -> None:
    """Freeing a large program's objects one by one would keep the user waiting."""
    if received:
        with suppress(OSError, ValueError):
            sys.stdout.flush()
        os._exit(128 + received[0])


def _start_watchdog(numbers: Sequence[int]) -> None:
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    cleanup = ExitStack()
    atexit.register(cleanup.close)
    command = ["/bin/sh", "-c", _WATCHDOG, "systolab-watchdog", *(str(int(number)) for number in numbers)]
    path = os.pathsep.join([os.defpath, os.environ.get("PATH", "")])
    with Path(os.devnull).open("wb") as silence:
        cleanup.enter_context(ProcessGroup()).start(command, stdin=reading, stdout=silence, env={"PATH": path})
    os.close(reading)
    signal.set_wakeup_fd(writing)
    cleanup.callback(signal.set_wakeup_fd, -1)
    os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))


def _reset_on_delivery(number: int) -> None:
    """Install Python's own C handler again with System V's semantics, which the `signal` module does not offer."""
    installed = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
    ctypes.CDLL(None).sysv_signal(int(number), ctypes.c_void_p(installed(number)))
