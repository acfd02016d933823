"""A fault of the compiler's own ends in a short message, and its traceback goes to a log."""

import platform
import shlex
import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from systolab import cache
from systolab.compiler.ir.origin import describe, origin_of
from systolab.compiler.ir.query import Op
from systolab.errors import InternalError, SystolabError

_LONGEST_CAUSE = 200
_NOT_FAULTS = (SystolabError, MemoryError, OSError)
"""These have explanations of their own."""

ALL_ON_HOST = "--placement host"


@contextmanager
def guarded(activity: str, way_round: str | None = None) -> Iterator[None]:
    """For work that is about no single operation. `activity` follows "while"; `way_round` is a flag that avoids it."""
    try:
        yield
    except _NOT_FAULTS:
        raise
    except Exception as error:
        raise InternalError(_message(error, None, activity, way_round)) from error


@contextmanager
def working_on(op: Op, *, can_be_pinned: bool = True) -> Iterator[None]:
    """For work that prepares `op` for an accelerator, and may erase it.

    `--place` takes effect after the contractions are recognized, so it does not avoid the work that comes before.
    """
    origin = origin_of(op)
    try:
        yield
    except _NOT_FAULTS:
        raise
    except Exception as error:
        place = describe(origin.place)
        pinned = (origin.name, place) if can_be_pinned else None
        flag = f"--place {shlex.quote(f'{place or origin.name}=host')}" if pinned else ALL_ON_HOST
        raise InternalError(_message(error, place, f"compiling this {origin.name}", flag), pinned) from error


def _message(error: Exception, place: str | None, activity: str, way_round: str | None) -> str:
    cause = ": ".join(filter(None, (type(error).__name__, str(error).strip().partition("\n")[0][:_LONGEST_CAUSE])))
    head = f"{f'{place}: ' if place else ''}internal error while {activity}: {cause}"
    log = _write_log(f"{head}\n{_versions()}\n\n{''.join(traceback.format_exception(error))}")
    lines = [head, f"This is a fault in systolab. {f'The log is {log}' if log else 'Its log could not be written.'}"]
    return "\n".join([*lines, *([f"To get round it, use {way_round}"] if way_round else [])])


def _versions() -> str:
    found = [f"Python {platform.python_version()} on {sys.platform}"]
    for package in ("systolab", "torch-mlir"):
        with suppress(PackageNotFoundError):
            found.append(f"{package} {version(package)}")
    return ", ".join(found)


def _write_log(text: str) -> Path | None:
    """In the cache, where a fault that recurs keeps one file, or else among the temporary files."""
    data = text.encode(errors="backslashreplace")
    with suppress(OSError):
        log = cache.root() / "logs" / f"fault-{cache.digest(text)}.log"
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_bytes(data)
        return log
    with suppress(OSError), tempfile.NamedTemporaryFile(prefix="systolab-fault-", suffix=".log", delete=False) as file:
        file.write(data)
        return Path(file.name)
    return None
