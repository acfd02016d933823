"""Integers that the compiler knows, or that only the run does. The same arithmetic works on both."""

from abc import ABC, abstractmethod

from typing_extensions import TypeVar


class Symbol(ABC):
    """An integer that is known only at run time. It never equals an `int`."""

    @abstractmethod
    def __add__(self, other: "Number") -> "Number": ...

    @abstractmethod
    def __mul__(self, other: "Number") -> "Number": ...

    @abstractmethod
    def __floordiv__(self, divisor: int) -> "Number": ...

    @abstractmethod
    def least(self, other: "Number") -> "Number": ...

    @abstractmethod
    def most(self, other: "Number") -> "Number": ...

    def __radd__(self, other: int) -> "Number":
        return self + other

    def __rmul__(self, other: int) -> "Number":
        return self * other

    def __sub__(self, other: "Number") -> "Number":
        return self + other * -1

    def __rsub__(self, other: int) -> "Number":
        return self * -1 + other


Number = int | Symbol

N = TypeVar("N", bound=Number, default=Number, covariant=True)
"""The parameter of records that hold numbers. A `Load` may hold symbols, and a `Load[int]` is known in full."""


def least(a: Number, b: Number) -> Number:
    if isinstance(a, int):
        return min(a, b) if isinstance(b, int) else b.least(a)
    return a.least(b)


def most(a: Number, b: Number) -> Number:
    if isinstance(a, int):
        return max(a, b) if isinstance(b, int) else b.most(a)
    return a.most(b)


def known(number: Number) -> int:
    assert isinstance(number, int), "the number must be known at compile time"
    return number


def at_most(limit: int, number: Number) -> int:
    """The largest value that `least(limit, number)` can have."""
    return min(limit, number) if isinstance(number, int) else limit


def ceil_div(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, unit: int) -> int:
    return number + -number % unit
