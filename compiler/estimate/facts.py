"""What is known of a program's values before it runs: shapes, and the integers that steer it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import prod

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import element_type, static_shape
from systolab.signature import Array


class Unknown(Exception):
    """Raised when a value is needed that only a run could know."""


@dataclass(frozen=True)
class Shaped:
    shape: tuple[int, ...]
    data: Array | None = None
    """The elements, which are tracked only for an integer tensor that is an input or has rank 0."""


Fact = int | Shaped


class Facts:
    """Integers are kept as signed, so a true i1 is -1."""

    def __init__(self) -> None:
        self._known: dict[ir.Value, Fact] = {}

    def get(self, value: ir.Value) -> Fact | None:
        fact = self._known.get(value)
        if fact is None and isinstance(value.type, ir.ShapedType) and value.type.has_static_shape:
            return Shaped(tuple(value.type.shape))
        return fact

    def all(self, values: Iterable[ir.Value]) -> list[Fact | None]:
        return [self.get(value) for value in values]

    def bind(self, values: Iterable[ir.Value], facts: Sequence[Fact | None]) -> None:
        """Values beyond `facts` become unknown."""
        for position, value in enumerate(values):
            fact = facts[position] if position < len(facts) else None
            if fact is None:
                self._known.pop(value, None)
            else:
                self._known[value] = fact

    def integer(self, value: ir.Value) -> int:
        if isinstance(fact := self._known.get(value), int):
            return fact
        raise Unknown

    def shaped(self, value: ir.Value) -> Shaped:
        if isinstance(fact := self.get(value), Shaped):
            return fact
        raise Unknown

    def shape(self, value: ir.Value) -> tuple[int, ...]:
        """A scalar's is empty."""
        return self.shaped(value).shape if isinstance(value.type, ir.ShapedType) else ()

    def elements(self, value: ir.Value) -> int:
        return prod(self.shape(value))

    def bytes(self, value: ir.Value) -> int:
        return self.elements(value) * -(-width_of(element_type(value)) // 8)

    def completed(self, sizes: Iterable[int | None], dynamic: Iterable[ir.Value]) -> tuple[int, ...]:
        """`sizes`, with the next of `dynamic` in the place of each that is None or `?`."""
        rest = iter(dynamic)
        return tuple(self.integer(next(rest)) if n is None or ir.ShapedType.is_dynamic_size(n) else n for n in sizes)


def width_of(kind: ir.Type) -> int:
    """In bits. `index`, and whatever else has no width, counts as 64."""
    return int(getattr(kind, "width", 64))


def has_dynamic_shape(value: ir.Value) -> bool:
    return None in static_shape(value)
