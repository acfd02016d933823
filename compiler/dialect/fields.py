"""What the quantized operations share: attributes that are lists of integers, and the checks of their operands."""

from collections.abc import Iterator
from typing import Protocol

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import element_type, integer_range, rank, shaped_type, static_shape


class View(Protocol):
    """An operation as plain values."""

    def faults(self) -> Iterator[str]: ...

    def result_type(self) -> ir.Type: ...


def integers(*numbers: int) -> ir.Attribute:
    return ir.DenseI64ArrayAttr.get([int(number) for number in numbers])


def array_faults(op: ir.OpView, **lengths: int) -> Iterator[str]:
    for name, length in lengths.items():
        attribute = op.attributes[name]
        if not isinstance(attribute, ir.DenseI64ArrayAttr) or len(attribute) != length:
            yield f"needs `{name}` to be an array<i64> of {length} numbers"


def view_faults(op: ir.OpView, view: View) -> Iterator[str]:
    yield from view.faults()
    if op.result.type != view.result_type():
        yield f"needs its result to be {view.result_type()}, but it is {op.result.type}"


def tensor_faults(name: str, value: ir.Value, element: str) -> Iterator[str]:
    if str(element_type(value)) != element or None in static_shape(value):
        yield f"needs {name} to hold {element} and have a static shape, but it is {value.type}"


def zero_point_faults(name: str, zero_point: int, unsigned: bool) -> Iterator[str]:
    least, most = integer_range(8, unsigned)
    if not least <= zero_point <= most:
        yield f"needs the zero point of {name} to be {least} to {most}, but it is {zero_point}"


def broadcast_shape(a: ir.Value, b: ir.Value) -> list[int]:
    return [n if m == 1 else m for m, n in zip(shaped_type(a).shape, shaped_type(b).shape, strict=True)]


def broadcast_faults(a: ir.Value, b: ir.Value) -> Iterator[str]:
    if rank(a) != rank(b) or broadcast_shape(a, b) != broadcast_shape(b, a):
        yield f"needs a and b to have one rank and to broadcast, but they are {a.type} and {b.type}"
