"""Indexing maps as plain values, which are easier to reason about than affine expressions."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from systolab.compiler.ir.bindings import ir


@dataclass(frozen=True)
class Index:
    """One subscript: `offset + Σ step·loop`. A convolution's `2·y + ky` has two terms."""

    terms: tuple[tuple[int, int], ...] = ()
    """(loop, step) pairs, in order of loop."""
    offset: int = 0

    @staticmethod
    def of(loop: int, step: int = 1) -> "Index":
        return Index(((loop, step),))

    @property
    def loop(self) -> int | None:
        """The loop, if the subscript is nothing but one loop."""
        return self.terms[0][0] if len(self.terms) == 1 and self.terms[0][1] == 1 and not self.offset else None

    def step(self, loop: int) -> int:
        return dict(self.terms).get(loop, 0)

    def __add__(self, other: "Index") -> "Index":
        loops = sorted({loop for loop, _ in self.terms + other.terms})
        steps = ((loop, self.step(loop) + other.step(loop)) for loop in loops)
        return Index(tuple(term for term in steps if term[1]), self.offset + other.offset)

    def __mul__(self, factor: int) -> "Index":
        return Index(tuple((loop, step * factor) for loop, step in self.terms if factor), self.offset * factor)

    def substitute(self, loops: "Sequence[Index] | Mapping[int, Index]") -> "Index":
        """This subscript with each loop replaced by an expression in other loops."""
        return sum((loops[loop] * step for loop, step in self.terms), Index(offset=self.offset))


Access = tuple[Index, ...]
"""An operand's subscripts."""


def access(loops: Iterable[int]) -> Access:
    """The access whose subscripts are these loops."""
    return tuple(Index.of(loop) for loop in loops)


def identity(rank: int) -> Access:
    return access(range(rank))


def loops_in(subscripts: Access) -> list[int]:
    """The loops that an access uses, in order of first appearance."""
    return list(dict.fromkeys(loop for index in subscripts for loop, _ in index.terms))


def is_plain(subscripts: Access) -> bool:
    """Whether each subscript is a loop of its own: no window, stride, offset or diagonal."""
    return subscripts == access(loops_in(subscripts))


def to_map(subscripts: Access, loop_count: int) -> ir.AffineMapAttr:
    def expression(index: Index) -> ir.AffineExpr:
        terms = [ir.AffineDimExpr.get(loop) * step for loop, step in index.terms]
        return sum(terms, ir.AffineConstantExpr.get(0)) + index.offset

    return ir.AffineMapAttr.get(ir.AffineMap.get(loop_count, 0, [expression(index) for index in subscripts]))


def from_map(attribute: ir.AffineMapAttr) -> Access | None:
    """The subscripts of a map, or None if one of them divides, takes a remainder or uses a symbol."""
    indices = [_linear(expression) for expression in attribute.value.results]
    return None if None in indices else tuple(index for index in indices if index is not None)


def _linear(expression: ir.AffineExpr) -> Index | None:
    if isinstance(expression, ir.AffineDimExpr):
        return Index.of(expression.position)
    if isinstance(expression, ir.AffineConstantExpr):
        return Index(offset=expression.value)
    if not isinstance(expression, ir.AffineAddExpr | ir.AffineMulExpr):
        return None
    left, right = _linear(expression.lhs), _linear(expression.rhs)
    if left is None or right is None:
        return None
    # MLIR keeps a product's constant on the right.
    return left + right if isinstance(expression, ir.AffineAddExpr) else left * right.offset
