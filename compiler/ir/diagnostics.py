"""MLIR's diagnostics, as errors that name their place and show its line."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.origin import describe, file_position
from systolab.compiler.ir.query import Op
from systolab.errors import InputError

_LONGEST_LINE_SHOWN = 200
_LONGEST_MESSAGE = 1000


@dataclass(frozen=True)
class Diagnostic:
    severity: str
    message: str
    place: str | None = None
    position: tuple[str, int, int] | None = None
    """File, line and column."""

    @staticmethod
    def at(location: ir.Location, message: str, severity: str = "error") -> "Diagnostic":
        found = file_position(location)
        position = (found.filename, found.start_line, found.start_col) if found else None
        return Diagnostic(severity, message, describe(location), position)

    def __str__(self) -> str:
        message = self.message if len(self.message) <= _LONGEST_MESSAGE else self.message[:_LONGEST_MESSAGE] + "…"
        head = f"{self.place}: " if self.place else ""
        return "\n".join([f"{head}{self.severity}: {message}", *self._excerpt()])

    def _excerpt(self) -> list[str]:
        if self.position is None:
            return []
        name, number, column = self.position
        try:
            line = Path(name).read_bytes().split(b"\n")[number - 1] if Path(name).is_file() else b""
        except (OSError, ValueError, IndexError):
            return []
        text = line.decode("utf-8-sig", "replace").rstrip()
        if not text or len(text) > _LONGEST_LINE_SHOWN or not text.replace("\t", " ").isprintable():
            return []
        before = line[: max(column - 1, 0)].decode("utf-8", "replace")
        return [text, "".join(c if c == "\t" else " " for c in before) + "^"]


class CompileError(InputError):
    """The program cannot be compiled. The message is the first error, with its notes."""

    def __init__(self, diagnostics: Sequence[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        later_errors = [i for i, diagnostic in enumerate(diagnostics) if i and diagnostic.severity == "error"]
        super().__init__("\n".join(map(str, diagnostics[: min(later_errors, default=None)])))


def error_at(op: Op, message: str) -> CompileError:
    return CompileError([Diagnostic.at(op.location, message)])


def diagnostics_of(error: ir.MLIRError) -> list[Diagnostic]:
    """What the bindings collected, less the notes that only print the operation again."""
    found = []
    for diagnostic in error.error_diagnostics:
        found.append(Diagnostic.at(diagnostic.location, diagnostic.message))
        notes = (note for note in diagnostic.notes if not note.message.startswith("see current operation"))
        found += [Diagnostic.at(note.location, note.message, "note") for note in notes]
    return found or [Diagnostic("error", error.message)]


@contextmanager
def diagnosed() -> Iterator[None]:
    """Turn a failure of the parser, the verifier or a pass into a `CompileError`."""
    try:
        yield
    except ir.MLIRError as error:
        raise CompileError(diagnostics_of(error)) from None
