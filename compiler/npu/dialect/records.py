"""Layers and commands as operations: each field that is not at its default is an attribute.

A field that only the run knows is written `"$0"`, `"$1"` and so on, and stands for that operand.
A step of the output stage is a dictionary whose `step` names it.
"""

import inspect
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, Flag
from functools import cache
from typing import Any, NamedTuple, TypeVar, cast, get_args, get_origin, get_type_hints

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.polynomial import number, value_of
from systolab.isa.numbers import N, Number, Symbol
from systolab.isa.step import Step
from systolab.isa.steps import STEPS

Record = TypeVar("Record")


class _Field(NamedTuple):
    kind: Any
    default: Any


def write(record: object) -> tuple[list[ir.Value], dict[str, ir.Attribute]]:
    """A dataclass or named tuple, as operands and attributes."""
    symbols: list[Symbol] = []
    integer = build.integer(64)

    def attributes(record: object) -> dict[str, ir.Attribute]:
        kind: type = type(record)
        values = ((name, getattr(record, name), field) for name, field in _fields(kind).items())
        named = {"step": ir.StringAttr.get(record.name())} if isinstance(record, Step) else {}
        return named | {name: attribute(value) for name, value, field in values if value != field.default}

    def attribute(value: object) -> ir.Attribute:
        if isinstance(value, Symbol):
            symbols.extend([] if value in symbols else [value])
            return ir.StringAttr.get(f"${symbols.index(value)}")
        if isinstance(value, Enum):
            return ir.StringAttr.get(value.name.lower())
        if isinstance(value, int):
            return ir.BoolAttr.get(value) if isinstance(value, bool) else ir.IntegerAttr.get(integer, value)
        return (
            ir.ArrayAttr.get(list(map(attribute, value)))
            if type(value) is tuple
            else ir.DictAttr.get(attributes(value))
        )

    written = attributes(record)
    return list(map(value_of, symbols)), written


def read(kind: type[Record], op: ir.OpView, resolve: Callable[[ir.Value], Number] = number, ignore: str = "") -> Record:
    """The inverse of `write`. Raises ValueError. `resolve` says what an operand stands for."""
    entries = [(name, op.attributes[name]) for name in op.attributes if "." not in name and name != ignore]
    return _record(kind, entries, [resolve(operand) for operand in op.operands])


def _record(kind: type[Record], entries: Iterable[tuple[str, ir.Attribute]], operands: Sequence[Number]) -> Record:
    fields, values = _fields(cast(type, kind)), {}
    for name, attribute in entries:
        if name not in fields:
            raise ValueError(f"has no field `{name}`; its fields: {', '.join(fields)}")
        values[name] = _value(name, fields[name].kind, attribute, operands)
    for name, field in fields.items():
        if field.default is inspect.Parameter.empty and name not in values:
            raise ValueError(f"needs the field `{name}`")
    return kind(**values)


def _value(name: str, kind: Any, attribute: ir.Attribute, operands: Sequence[Number]) -> object:
    text = attribute.value if isinstance(attribute, ir.StringAttr) else ""
    if kind in (Number, int, bool):
        if isinstance(attribute, ir.BoolAttr if kind is bool else ir.IntegerAttr):
            return attribute.value
        if kind == Number and text[:1] == "$" and text[1:].isdecimal() and int(text[1:]) < len(operands):
            return operands[int(text[1:])]
        wanted = {bool: "true or false", int: "an integer"}.get(kind, 'an integer, or "$N" for its operand N')
    elif get_origin(kind) is tuple:
        if isinstance(attribute, ir.ArrayAttr):
            return tuple(_value(name, get_args(kind)[0], item, operands) for item in attribute)
        wanted = "an array"
    elif issubclass(kind, Enum):
        names = text.upper().split("|") if issubclass(kind, Flag) else [text.upper()]
        if all(part in kind.__members__ for part in names):
            return kind(sum({kind[part].value for part in names}))
        wanted = "one of " + ", ".join(f'"{member.lower()}"' for member in kind.__members__)
    elif isinstance(attribute, ir.DictAttr):
        entries = {entry.name: entry.attr for entry in attribute}
        return _record(_step_named(entries.pop("step", None)) if kind is Step else kind, entries.items(), operands)
    else:
        wanted = "a dictionary"
    raise ValueError(f"needs `{name}` to be {wanted}, but it is {attribute}")


def _step_named(name: ir.Attribute | None) -> type[Step]:
    for step in STEPS:
        if isinstance(name, ir.StringAttr) and name.value == step.name():
            return step
    raise ValueError("needs each `step` to be one of " + ", ".join(f'"{step.name()}"' for step in STEPS))


@cache
def _fields(kind: type) -> dict[str, _Field]:
    hints, parameters = get_type_hints(kind), inspect.signature(kind).parameters
    return {name: _Field(_plain(hints[name]), parameter.default) for name, parameter in parameters.items()}


def _plain(hint: Any) -> Any:
    """A field's type without `| None` and without the parameter `N`, which stands for any `Number`."""
    arguments = get_args(hint)
    if type(None) in arguments:
        return _plain(arguments[0])
    if get_origin(hint) is tuple:
        return tuple[_plain(arguments[0]), ...]  # type: ignore[misc]
    if N in arguments:
        return Number if int in arguments else get_origin(hint)
    return hint
