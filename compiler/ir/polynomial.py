"""Run-time numbers as polynomials in `index` values, so that equal strides compare equal and sums are free."""

from collections.abc import Iterable, Sequence
from functools import reduce

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir
from systolab.compiler.ir.query import Size
from systolab.isa.numbers import Number, Symbol, known

_Term = tuple[int, tuple[ir.Value, ...]]
"""A coefficient, and the values that it multiplies."""


class Polynomial(Symbol):
    """Sums and products emit no IR until `value_of`. A quotient, minimum or maximum is emitted at once."""

    def __init__(self, terms: Sequence[_Term]) -> None:
        self.terms = tuple(terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __add__(self, other: Number) -> Number:
        return _sum([*self.terms, *_terms(other)])

    def __mul__(self, other: Number) -> Number:
        return _sum((a * b, (*left, *right)) for a, left in self.terms for b, right in _terms(other))

    def __floordiv__(self, divisor: int) -> Number:
        return self if divisor == 1 else number(_affine("affine.apply", [self], divisor))

    def least(self, other: Number) -> Number:
        return number(_affine("affine.min", [self, other]))

    def most(self, other: Number) -> Number:
        return number(_affine("affine.max", [self, other]))

    def _key(self) -> frozenset[tuple[int, tuple[int, ...]]]:
        return frozenset((coefficient, _identity(values)) for coefficient, values in self.terms)


def number(size: Size) -> Number:
    return size if isinstance(size, int) else Polynomial([(1, (size,))])


def value_of(amount: Number) -> ir.Value:
    if isinstance(amount, int):
        return build.index(amount)
    (coefficient, values), *others = _terms(amount)
    return _product(values) if coefficient == 1 and not others else _affine("affine.apply", [amount])


def _terms(amount: Number) -> Sequence[_Term]:
    return amount.terms if isinstance(amount, Polynomial) else [(known(amount), ())]


def _identity(values: Sequence[ir.Value]) -> tuple[int, ...]:
    return tuple(sorted(map(hash, values)))


def _sum(terms: Iterable[_Term]) -> Number:
    merged: dict[tuple[int, ...], _Term] = {}
    for coefficient, values in terms:
        merged[_identity(values)] = coefficient + merged.get(_identity(values), (0, ()))[0], values
    left = [term for term in merged.values() if term[0]]
    return Polynomial(left) if any(values for _, values in left) else sum(coefficient for coefficient, _ in left)


def _product(values: Sequence[ir.Value]) -> ir.Value:
    return reduce(arith.muli, values)


def _affine(name: str, amounts: Sequence[Number], divisor: int = 1) -> ir.Value:
    """Each product of values is a dimension of the map."""
    products = list(dict.fromkeys(values for amount in amounts for _, values in _terms(amount) if values))

    def expression(amount: Number) -> ir.AffineExpr:
        terms = sorted(_terms(amount), key=lambda term: not term[1])
        total: ir.AffineExpr = ir.AffineConstantExpr.get(0)
        for coefficient, values in terms:
            total += ir.AffineDimExpr.get(products.index(values)) * coefficient if values else coefficient
        return total if divisor == 1 else ir.AffineExpr.get_floor_div(total, divisor)

    mapping = ir.AffineMapAttr.get(ir.AffineMap.get(len(products), 0, [expression(amount) for amount in amounts]))
    return ir.Operation.create(name, [ir.IndexType.get()], list(map(_product, products)), {"map": mapping}).result
