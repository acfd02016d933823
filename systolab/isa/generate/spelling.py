"""What the templates ask about the description: its docstrings, and its names and types in C and SystemVerilog."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

from systolab.isa.encoding import SLOT_BITS
from systolab.isa.fields import Bits, Field, leaves, width_of
from systolab.isa.step import Step

_COLUMNS = 120


def doc(kind: type, member: str | None = None) -> str:
    """The docstring of a class or of one of its attributes, with each paragraph on one line. It may be empty."""
    owners = kind.__mro__ if member else (kind,)
    found = (_docstrings(owner).get(member) for owner in owners if owner.__module__.startswith("systolab.isa"))
    paragraphs = next(filter(None, found), "").split("\n\n")
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in paragraphs)


@cache
def _docstrings(kind: type) -> dict[str | None, str]:
    try:
        (definition,) = ast.parse(inspect.getsource(kind)).body
    except (OSError, TypeError):  # A class that was put together by code has no source.
        return {}
    assert isinstance(definition, ast.ClassDef)
    found: dict[str | None, str] = {None: ast.get_docstring(definition) or ""}
    for statement, following in pairwise(definition.body):
        match statement, following:
            case (
                ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]),
                ast.Expr(value=ast.Constant(value=str(text))),
            ):
                found[name] = inspect.cleandoc(text)
    return found


def constants(kind: type) -> dict[str, int]:
    return {name: value for name, value in vars(kind).items() if name.isupper()}


def snake(kind: type) -> str:
    """`LoadCommand` is `load_command`."""
    return re.sub("(?<=.)([A-Z])", r"_\1", kind.__name__).lower()


def is_record(field: Field) -> bool:
    return not isinstance(field.kind, Bits)


def sv_type(bits: Bits) -> str:
    element = bits.typedef or "logic" + " signed" * bits.signed + f" [{bits.width - 1}:0]" * (bits.width > 1)
    return element if bits.count == 1 else f"{element} [{bits.count - 1}:0]"


def any_taken(owner: str, steps: Iterable[type[Step]], separator: str) -> str:
    """The test whether a store takes any of these steps. The separator is `_` in C, and `.` in the RTL."""
    return "(" + " || ".join(f"{owner}{step.name()}{separator}on" for step in steps) + ")"


def c_member(field: Field) -> str:
    """A member of a packed struct. The dots of a nested field's name become underscores."""
    bits, name = field.kind, field.name.replace(".", "_")
    assert isinstance(bits, Bits)
    if bits.width in (8, 16, 32) and field.position % 8 == 0:
        return f"{'u' * (not bits.signed)}int{bits.width}_t {name}" + f"[{bits.count}]" * (bits.count > 1)
    return f"{'signed int' if bits.signed else 'uint32_t'} {name} : {bits.width}"


def packed_words(command: type, owner: str) -> list[str]:
    """A C expression for each word of a command, as far as a store's steps, which start at a whole word."""
    fields = list(leaves(command))
    end = next((field.position for field in fields if field.name.startswith("steps.")), None)
    assert end is None or end % 32 == 0, "a store's steps must start at a multiple of 32 bits"
    words: list[list[str]] = [[] for _ in range((end or max(width_of(command) + 31, SLOT_BITS)) // 32)]
    for field in fields:
        assert isinstance(field.kind, Bits)
        width, count = field.kind.width, field.kind.count
        for index in range(count if field.position < 32 * len(words) else 0):
            value = f"NPU_LOW({owner}{field.name}{f'[{index}]' * (count > 1)}, {width})"
            word, bit = divmod(field.position + index * width, 32)
            words[word].append(f"{value} << {bit}" if bit else value)
            if bit + width > 32:
                words[word + 1].append(f"{value} >> {32 - bit}")
    return [" | ".join(parts) or "0" for parts in words]


def c_comment(text: str) -> str:
    """A comment that stands above a declaration. Its last line break is left to the template."""
    paragraphs = [textwrap.wrap(paragraph, _COLUMNS - 6) or [""] for paragraph in text.split("\n")]
    first, *others = (line for paragraph in paragraphs for line in paragraph)
    return "\n".join([f"/* {first}", *(f" * {line}".rstrip() for line in others)]) + ("\n */" if others else " */")


def c_function(result: str, name: str, parameters: list[str]) -> str:
    start = f"{result} {name}("
    listed = ", ".join(f"int64_t\0{parameter}" for parameter in parameters) or "void"
    text = textwrap.fill(f"{start}{listed})", _COLUMNS - 2, subsequent_indent=" " * len(start))
    return text.replace("\0", " ")
