"""Progress on stderr, results on stdout."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Timer

from rich import progress as bars
from rich.console import Console, RenderableType

from systolab import files
from systolab.progress import Progress

_WORTH_A_LINE_SECONDS = 2.0
_BETWEEN_LINES_SECONDS = 10.0
_WIDTH_OFF_A_TERMINAL = 160


def show(result: RenderableType) -> None:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else _WIDTH_OFF_A_TERMINAL
    console = Console(width=width, highlight=False)
    with console.capture() as captured:
        console.print(result)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def warn_of_suffix(path: Path, content: str, suffix: str) -> None:
    if warning := files.suffix_warning(path, content, suffix):
        print(warning, file=sys.stderr)


def progress() -> Progress:
    return _Live() if sys.stderr.isatty() else _Lines()


class _Lines(Progress):
    """Progress for a log file: a line for each slow step, and an occasional update while it runs."""

    def __init__(self) -> None:
        self._last_line = time.monotonic()

    @contextmanager
    def step(self, text: str) -> Iterator[None]:
        timer = Timer(_WORTH_A_LINE_SECONDS, self.notice, [f"{text} ..."])
        timer.daemon = True
        timer.start()
        try:
            yield
        finally:
            timer.cancel()

    def advance(self, text: str, fraction: float | None = None) -> None:
        if time.monotonic() - self._last_line > _BETWEEN_LINES_SECONDS:
            self.notice(f"  {text}" if fraction is None else f"  {fraction:4.0%} {text}")

    def notice(self, text: str) -> None:
        self._last_line = time.monotonic()
        print(text, file=sys.stderr, flush=True)


class _Live(Progress):
    """Progress for a terminal: a bar for each step, removed when the step ends."""

    def __init__(self) -> None:
        columns = bars.BarColumn(24), bars.TimeElapsedColumn(), bars.TextColumn("{task.description}", markup=False)
        self._bars = bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    @contextmanager
    def step(self, text: str) -> Iterator[None]:
        self._bars.start()
        self._bars.console.show_cursor()  # A command that a signal kills could not bring it back.
        task = self._bars.add_task(text, total=None)
        try:
            yield
        finally:
            self._bars.remove_task(task)
            if not self._bars.tasks:
                self._bars.stop()

    def advance(self, text: str, fraction: float | None = None) -> None:
        if self._bars.tasks:
            total = None if fraction is None else 1
            self._bars.update(self._bars.task_ids[-1], description=text, total=total, completed=fraction)

    def notice(self, text: str) -> None:
        self._bars.console.print(text, markup=False, highlight=False, soft_wrap=True)
