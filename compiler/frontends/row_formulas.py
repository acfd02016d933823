"""Recognizes a softmax or a norm however it is spelt, by multiplying the spelling out.

A frontend evaluates a chain of float operations on `Formula` values. A formula is a sum of products of atoms: a
row's elements, statistics of the row, exponentials and roots. All spellings of one operation then become the same
few terms, so that `mean(x²) - mean(x)²` and `mean((x - mean(x))²)` are both the variance.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Floats = NDArray[np.float64]

_MOST_TERMS = 8
_ROUNDING = 1e-5
"""Coefficients that are this close, relative to their size, differ only because constants such as 1/N are f32."""


class NoFormula(Exception):
    """The operations are no softmax and no norm."""


class _Atom(NamedTuple):
    kind: str
    of: Hashable
    """The tensor whose rows are meant, or for a mean the product that is averaged."""
    number: float = 0
    """An exponential's factor, or a root's epsilon."""
    centered: bool = False
    """Whether an exponential has the row's maximum taken off, or a root is that of the variance."""

    @property
    def varies(self) -> bool:
        return self.kind in ("element", "exponential")


_Product = frozenset[tuple[_Atom, int]]
"""Atoms with their powers."""
_ONE: _Product = frozenset()


class SoftmaxFormula(NamedTuple):
    """`factor * softmax(input_factor * source) + offset`."""

    source: Hashable
    input_factor: float
    factor: float
    offset: float


class NormFormula(NamedTuple):
    """`gains * v / sqrt(mean(v²) + epsilon) + biases`, where `v` is the source, less its mean if it is centered."""

    source: Hashable
    gains: _Floats
    biases: _Floats
    epsilon: float
    centered: bool


@dataclass(frozen=True, eq=False)
class Formula:
    terms: dict[_Product, _Floats]
    """The coefficient of each product. Coefficients broadcast as in NumPy."""

    @staticmethod
    def elements(source: Hashable) -> "Formula":
        return Formula({_product(_Atom("element", source)): np.ones(())})

    @staticmethod
    def constant(numbers: ArrayLike) -> "Formula":
        return _sum([(_ONE, np.asarray(numbers, np.float64))])

    def __add__(self, other: "Formula") -> "Formula":
        return _sum([*self.terms.items(), *other.terms.items()])

    def __neg__(self) -> "Formula":
        return self * Formula.constant(-1)

    def __sub__(self, other: "Formula") -> "Formula":
        return self + -other

    def __mul__(self, other: "Formula") -> "Formula":
        with np.errstate(all="ignore"):
            return _sum([(_times(p, q), a * b) for p, a in self.terms.items() for q, b in other.terms.items()])

    def __truediv__(self, other: "Formula") -> "Formula":
        return self * other.power(-1)

    def power(self, exponent: float) -> "Formula":
        if exponent in (1, 2):
            return self if exponent == 1 else self * self
        if abs(exponent) == 0.5:
            return self._root().power(2 * exponent)
        if exponent != -1 or len(self.terms) != 1:
            raise NoFormula
        ((product, coefficient),) = self.terms.items()
        with np.errstate(all="ignore"):
            return _sum([(frozenset((atom, -power) for atom, power in product), 1 / coefficient)])

    def exponential(self) -> "Formula":
        source = self._source()
        factor = self._number(_product(_Atom("element", source)))
        below = Formula.elements(source) - Formula.elements(source).maximum()
        for centered, exponent in ((True, below), (False, Formula.elements(source))):
            if factor > 0 and self._is(exponent * Formula.constant(factor)):
                return Formula({_product(_Atom("exponential", source, factor, centered)): np.ones(())})
        raise NoFormula

    def maximum(self) -> "Formula":
        """Of each row."""
        source = self._source()
        factor = self._number(_product(_Atom("element", source)))
        if factor <= 0 or len(self.terms) != 1:
            raise NoFormula
        return _sum([(_product(_Atom("maximum", source)), np.array(factor))])

    def sum(self, length: int) -> "Formula":
        """Of each row."""
        terms = []
        for product in self.terms:
            varying = frozenset((atom, power) for atom, power in product if atom.varies)
            mean = _product(_Atom("mean", varying)) if varying else _ONE
            terms.append((_times(product - varying, mean), np.array(self._number(product) * length)))
        return _sum(terms)

    def as_softmax(self, length: int) -> SoftmaxFormula | None:
        """`length` is that of the rows."""
        for atom in (atom for atom in self._atoms() if atom.kind == "exponential"):
            product = _times(_product(atom), frozenset([(_Atom("mean", _product(atom)), -1)]))
            if set(self.terms) - {_ONE} == {product} and all(array.size == 1 for array in self.terms.values()):
                return SoftmaxFormula(atom.of, atom.number, self._number(product) * length, self._number(_ONE))
        return None

    def as_norm(self) -> NormFormula | None:
        for root in (atom for atom in self._atoms() if atom.kind == "root"):
            inverse, x = Formula({_product(root): np.ones(())}).power(-1), Formula.elements(root.of)
            ((leading, _),) = (x * inverse).terms.items()
            gains, biases = (self.terms.get(product, np.zeros(())) for product in (leading, _ONE))
            normalized = (x - x.sum(1) if root.centered else x) * inverse
            if self._is(normalized * Formula.constant(gains) + Formula.constant(biases)):
                return NormFormula(root.of, gains, biases, root.number, root.centered)
        return None

    def _root(self) -> "Formula":
        if set(self.terms) <= {_ONE}:
            with np.errstate(all="ignore"):
                return Formula.constant(np.sqrt(self.terms.get(_ONE, 0)))
        source = self._source()
        x = Formula.elements(source)
        squares, mean = (x * x).sum(1), x.sum(1)
        factor, rest = self._number(*squares.terms), self._number(_ONE)
        for centered, spread in ((True, squares - mean * mean), (False, squares)):
            if factor > 0 and self._is(spread * Formula.constant(factor) + Formula.constant(rest)):
                return _sum([(_product(_Atom("root", source, rest / factor, centered)), np.array(math.sqrt(factor)))])
        raise NoFormula

    def _atoms(self) -> list[_Atom]:
        return [atom for product in self.terms for atom, _ in product]

    def _source(self) -> Hashable:
        """The one tensor whose elements the formula uses, directly or in a mean."""
        atoms = self._atoms()
        atoms += [inner for atom in atoms if isinstance(atom.of, frozenset) for inner, _ in atom.of]
        sources = {atom.of for atom in atoms if atom.kind == "element"}
        if len(sources) != 1:
            raise NoFormula
        return sources.pop()

    def _number(self, product: _Product) -> float:
        """A coefficient that must be the same everywhere."""
        coefficient = self.terms.get(product, np.zeros(()))
        if coefficient.size != 1:
            raise NoFormula
        return float(coefficient.item())

    def _is(self, other: "Formula") -> bool:
        return set(self.terms) == set(other.terms) and all(
            np.allclose(coefficient, other.terms[product], rtol=_ROUNDING, atol=0)
            for product, coefficient in self.terms.items()
        )


def along_row(coefficient: _Floats, shape: tuple[int, ...], axes: tuple[int, ...]) -> _Floats:
    """A coefficient as a vector, for the rows that these axes of a tensor make up."""
    padded = (1,) * (len(shape) - coefficient.ndim) + coefficient.shape
    if len(padded) > len(shape) or any(length > 1 and axis not in axes for axis, length in enumerate(padded)):
        raise NoFormula
    row = [length if axis in axes else 1 for axis, length in enumerate(shape)]
    return np.broadcast_to(coefficient.reshape(padded), row).reshape(-1)


def _product(atom: _Atom) -> _Product:
    return frozenset([(atom, 1)])


def _times(a: _Product, b: _Product) -> _Product:
    powers = Counter(dict(a))
    powers.update(dict(b))
    return frozenset((atom, power) for atom, power in powers.items() if power)


def _sum(terms: Iterable[tuple[_Product, _Floats]]) -> Formula:
    """Collect like terms, and drop those that are 0."""
    total: dict[_Product, _Floats] = {}
    for product, coefficient in terms:
        total[product] = np.asarray(total.get(product, 0) + coefficient)
    if len(total) > _MOST_TERMS or not all(np.isfinite(coefficient).all() for coefficient in total.values()):
        raise NoFormula
    return Formula({product: _smallest(coefficient) for product, coefficient in total.items() if coefficient.any()})


def _smallest(array: _Floats) -> _Floats:
    """The array with a length of 1 for each axis along which it does not change."""
    for axis in range(array.ndim):
        if array.shape[axis] > 1 and (array == (first := array.take([0], axis))).all():
            array = first
    return array
