"""Generates the RTL, the C and the manual's tables that follow from the instruction set. It needs the `dev` extra.

A template gives either a whole file, or a part of a hand-written one. Such a part lies between two comment lines that
hold `generated: NAME` and `end generated`, and comes from the macro NAME in templates/parts.jinja.
"""

import re
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from systolab.isa import calls, encoding, fields, logarithm, machine, steps
from systolab.isa.generate import registers, spelling

ROOT = Path(__file__).resolve().parents[3]

_WHOLE = (
    "rtl/npu/generated/npu_isa_pkg.sv",
    "runtime/npu/command.h",
    "runtime/npu/packing.h",
    "runtime/npu/steps.c",
    "runtime/npu/model/rules.h",
)
_IN_PART = registers.SOURCE, "rtl/npu/npu_control.sv", "runtime/npu/npu.h", "runtime/npu/board.h", "docs/npu.md"
_PART = re.compile(r"(?ms)^([^\n]*\bgenerated: (\w+)[^\n]*\n).*?^([^\n]*\bend generated)")


def generate() -> dict[Path, str]:
    """The text that each of these files should have, by its place in the source tree."""
    _check_room()
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    for module in (machine, fields, logarithm, steps, calls, encoding, spelling):
        templates.globals |= {name: value for name, value in vars(module).items() if not name.startswith("_")}
    templates.filters |= {"width_of": fields.width_of, "tuple": tuple}
    parts = templates.get_template("parts.jinja").module

    def refill(part: re.Match[str]) -> str:
        return f"{part[1]}{getattr(parts, part[2])()}{part[3]}"

    texts = {name: templates.get_template(f"{Path(name).name}.jinja").render() for name in _WHOLE}
    texts |= {name: _PART.sub(refill, (ROOT / name).read_text()) for name in _IN_PART}
    texts |= registers.generate(texts[registers.SOURCE])
    return {ROOT / name: text for name, text in texts.items()}


def _check_room() -> None:
    for command in encoding.COMMANDS.values():
        if (width := fields.width_of(command)) > encoding.MOST_COMMAND_BITS:
            room = f"a slot and its extension hold {encoding.MOST_COMMAND_BITS}"
            raise ValueError(f"{command.__name__} has {width} bits, but {room}")
