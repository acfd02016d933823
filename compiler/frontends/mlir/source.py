"""From a file to bytes that MLIR's parser can safely be given."""

import codecs
import re
from pathlib import Path
from typing import BinaryIO

import numpy as np

from systolab.errors import InputError

LARGEST_FILE = 2**30
DEEPEST_NESTING = 128
"""Of brackets, regions or aliases. The parser and most passes recurse, and would overflow the stack."""
_LONGEST_EXPRESSION = 1000
_LARGEST_ALIAS = 100_000
"""The most aliases that one alias may stand for, which doubles at each level that names the one below twice."""

STRING_OR_COMMENT = rb'"[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|//[^\n]*+'
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ODD_SPACES = re.compile(STRING_OR_COMMENT + rb"|(\xc2\xa0|\xef\xbb\xbf|\xe2\x80[\x80-\x8b\xaf]|\x0c|\x1a\s*\Z)")


def read_file(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path}: error: this is a folder, not a file")
        _check_size(path.stat().st_size, str(path))
        with path.open("rb") as stream:
            return read_stream(stream, str(path))
    except OSError as error:
        raise InputError(f"{path}: error: cannot read it: {error.strerror}") from None


def read_stream(stream: BinaryIO, name: str) -> bytes:
    """All of a stream, which may have no end."""
    data = bytearray()
    while block := stream.read(2**22):
        data += block
        _check_size(len(data), name)
    return bytes(data)


def is_bytecode(data: bytes) -> bool:
    return data.startswith(b"ML\xefR")


def decoded(data: bytes, name: str) -> bytes:
    """Bytecode as it is, or text as UTF-8 with plain line ends and spaces, however an editor saved it."""
    if is_bytecode(data):
        return data
    if encoding := _wide_encoding(data):
        data = data.decode(encoding, "replace").encode()
    if b"\0" in data:
        raise InputError(f"{name}: error: this is a binary file, but neither MLIR bytecode nor text")
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = re.sub(rb"\r+\n|\r", b"\n", data)
    if not data.isascii():
        data = data.decode(errors="replace").encode()
    if not data.isascii() or b"\x0c" in data or b"\x1a" in data:
        data = _ODD_SPACES.sub(lambda found: b" " * len(found[1]) if found[1] else found[0], data)
    return data


def check_nesting(text: bytes, name: str) -> None:
    code = re.sub(STRING_OR_COMMENT, b"", text)

    def refuse(line: int, what: str) -> InputError:
        return InputError(f"{name}:{line}: error: {what}")

    brackets = _sift(code.replace(b"->", b"").replace(b">=", b"").replace(b"<=", b""), b"([{<)]}>\n", b"(((())))\n")
    marks = np.frombuffer(brackets, np.uint8)
    too_deep = np.cumsum((marks == ord("(")).view(np.int8) - (marks == ord(")")), dtype=np.int32) > DEEPEST_NESTING
    if too_deep.any():
        line = brackets.count(b"\n", 0, int(too_deep.argmax())) + 1
        raise refuse(line, f"brackets are nested more than {DEEPEST_NESTING} deep")

    operators = _sift(re.sub(rb" (?:mod|floordiv|ceildiv) ", b"+", code), b"+-*,=:\n", b"+++,,,\n")
    if b"+" * _LONGEST_EXPRESSION in operators.replace(b"\n", b""):
        line = operators.count(b"\n", 0, re.search(rb"(?:\+\n*){%d}" % _LONGEST_EXPRESSION, operators).start()) + 1  # type: ignore[union-attr]
        raise refuse(line, f"an expression has more than {_LONGEST_EXPRESSION} operators")

    aliases: dict[bytes, tuple[int, int]] = {}
    for alias in re.finditer(rb"(?m)^[ \t]*([#!][\w.$]+)[ \t]*=(.*)", code):
        parts = [aliases[used] for used in re.findall(rb"[#!][\w.$]+", alias[2]) if used in aliases]
        depth, size = 1 + max((depth for depth, _ in parts), default=0), 1 + sum(size for _, size in parts)
        if depth > DEEPEST_NESTING or size > _LARGEST_ALIAS:
            limits = f"more than {DEEPEST_NESTING} deep, or stand for more than {_LARGEST_ALIAS:,} others"
            raise refuse(code.count(b"\n", 0, alias.start()) + 1, f"aliases are nested {limits}")
        aliases[alias[1]] = depth, size


def check_names(text: bytes, name: str) -> None:
    """The bindings abort on a symbol or a location whose escapes spell no UTF-8."""
    if not re.search(rb"\\[89A-Fa-f]", text):
        return
    for found in re.finditer(rb'(?:@|sym_name = )"[^"\n]*"|\bloc\(.*', text):
        try:
            re.sub(
                rb"\\\\|\\([0-9A-Fa-f]{2})", lambda escape: bytes.fromhex((escape[1] or b"").decode()), found[0]
            ).decode()
        except UnicodeDecodeError:
            line = text.count(b"\n", 0, found.start()) + 1
            raise InputError(f"{name}:{line}: error: the escapes in a name spell no UTF-8") from None


def _check_size(size: int, name: str) -> None:
    if size > LARGEST_FILE:
        raise InputError(f"{name}: error: the file is larger than the limit of {LARGEST_FILE // 2**30} GiB")


def _wide_encoding(data: bytes) -> str | None:
    """Detect the encoding by its byte order mark or, failing that, by the zero bytes beside ASCII characters."""
    for mark, encoding in _MARKS.items():
        if data.startswith(mark):
            return encoding
    if re.match(rb"(?:[\t-~]\0){4}", data):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[\t-~]){4}", data) else None


def _sift(text: bytes, kept: bytes, written_as: bytes) -> bytes:
    """Only the `kept` characters of a text, each replaced by its counterpart. It takes a second for a gigabyte."""
    return text.translate(bytes.maketrans(kept, written_as), bytes(set(range(256)) - set(kept)))
