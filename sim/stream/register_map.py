"""Turns a block's SystemRDL into the C header of its registers."""

from pathlib import Path

from peakrdl_cheader.exporter import CHeaderExporter
from systemrdl.compiler import RDLCompiler
from systemrdl.messages import MessagePrinter, RDLCompileError, Severity
from systemrdl.source_ref import DetailedFileSourceRef, SourceRefBase

from systolab.errors import InputError


class _Errors(MessagePrinter):
    def __init__(self, source: Path) -> None:
        self.lines: list[str] = []
        self._source = source

    def print_message(self, severity: Severity, text: str, src_ref: SourceRefBase | None) -> None:
        if severity >= Severity.ERROR:
            place = f"{src_ref.path}:{src_ref.line}" if isinstance(src_ref, DetailedFileSourceRef) else self._source
            self.lines.append(f"{place}: error: {text}")


def write_header(source: Path, header: Path) -> None:
    errors = _Errors(source)
    compiler = RDLCompiler(message_printer=errors)
    try:
        compiler.compile_file(str(source))
        top = compiler.elaborate().top
        CHeaderExporter().export(top, str(header))
    except RDLCompileError as error:
        raise InputError(errors.lines[0] if errors.lines else f"{source}: error: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{source}: error: it is not text in UTF-8") from None
    # A freestanding compiler has no assert.h.
    text = header.read_text().replace("#include <assert.h>\n", "").replace("static_assert", "_Static_assert")
    offsets = f"#define BLOCK_REGISTER(name) ((uint32_t)offsetof({top.inst_name}_t, name))"
    header.write_text(f"{text}\n#include <stddef.h>\n\n/* The offset of a register. */\n{offsets}\n")
