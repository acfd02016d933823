"""Brings any contraction to a row-major matmul, with a batch axis if it has one. The host does the packing."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from systolab.compiler.dialect.contraction import Contraction, Factor
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir, tensor
from systolab.compiler.ir.indexing import Access, access, identity, is_plain, loops_in
from systolab.compiler.ir.origin import Origin
from systolab.compiler.ir.query import element_type

Multiply = Callable[[Contraction], ir.Value]
"""Creates the operations that compute a contraction, and returns its result."""


def via_matmul(contraction: Contraction, origin: Origin, multiply: Multiply) -> ir.Value:
    """Compute `contraction` by handing `multiply` one of the form `[b,] m, n += [b,] m, k × [b,] k, n`.

    Its loops are numbered in the order b, m, n, k. An operand that already lies this way is not copied.
    """
    c = contraction
    groups = [c.batch, c.rows, c.columns, c.reduction] if c.batch else [c.rows, c.columns, c.reduction]
    *batch, m, n, k = range(len(groups))
    sizes = {loop: c.size(loop) for loop in c.loops}

    def pack(value: ir.Value, subscripts: Access, axes: Sequence[int]) -> tuple[ir.Value, Access]:
        order = [loop for axis in axes for loop in groups[axis]]
        if subscripts != access(order):
            name = "transpose" if is_plain(subscripts) else "im2col"
            name = name if set(order) <= set(loops_in(subscripts)) else "broadcast"
            source = _renumbered(subscripts, order)
            with origin.host_work(name, "the array reads this operand as a row-major matrix"):
                shape = [sizes[loop] for loop in order]
                value = build.tabulate(shape, element_type(value), [(value, source)], lambda element: element)
        # A reshape costs nothing, and folds into a fill, which should keep its own row in the report.
        with value.location:
            return build.collapsed(value, [[sizes[loop] for loop in groups[axis]] for axis in axes]), access(axes)

    def pack_factor(factor: Factor, axes: Sequence[int], channel: int) -> Factor:
        zero_point = factor.zero_point, factor.zero_point_subscripts
        if factor.zero_point is not None and factor.zero_point_subscripts:
            zero_point = pack(factor.zero_point, factor.zero_point_subscripts, [*batch, channel])
        return Factor(*pack(factor.tensor, factor.subscripts, axes), factor.unsigned, *zero_point)

    lhs = pack_factor(with_explicit_padding(c, origin).lhs, [*batch, m, k], m)
    rhs = pack_factor(c.rhs, [*batch, k, n], n)
    product = multiply(Contraction(lhs, rhs, *pack(c.init, c.subscripts, [*batch, m, n])))

    result = build.expanded(product, [[sizes[loop] for loop in group] for group in groups[:-1]])
    order = [loop for group in groups[:-1] for loop in group]
    if access(order) != c.subscripts:
        with origin.host_work("transpose", "the array writes its result as a row-major matrix"):
            source = _renumbered(access(order), loops_in(c.subscripts))
            result = build.generic([(result, source)], (c.init, identity(len(order))), lambda element, _: element)
    return result if result.type == c.init.type else tensor.cast(c.init.type, result)


def with_explicit_padding(contraction: Contraction, origin: Origin) -> Contraction:
    """The same contraction, on a copy of its left side that has a border of zero points."""
    lhs = contraction.lhs
    if not contraction.padding:
        return contraction
    with origin.host_work("pad", "the border is written out before the windows are read"):
        zero = lhs.zero_point
        filler = build.scalar(element_type(lhs.tensor), 0) if zero is None else tensor.extract(zero, [])
        padded = build.padded(lhs.tensor, contraction.padding, filler)
    return replace(contraction, lhs=replace(lhs, tensor=padded), padding=())


def _renumbered(subscripts: Access, order: Sequence[int]) -> Access:
    """The same subscripts, in a loop nest whose loops are `order`."""
    loops = dict(zip(order, identity(len(order)), strict=True))
    return tuple(index.substitute(loops) for index in subscripts)
