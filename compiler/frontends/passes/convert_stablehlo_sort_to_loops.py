"""Turn `stablehlo.sort` into a stable merge sort of positions, after which each operand is gathered in that order.

The comparator must have been lowered already.
"""

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, math, tensor
from systolab.compiler.ir.element_loops import Values, applied, loop_nest, require_equal
from systolab.compiler.ir.indexing import identity
from systolab.compiler.ir.query import Size, body, element_type, find, int_attribute, replace_op

_LESS = arith.CmpIPredicate.ult


def run(root: ir.Operation) -> None:
    for op in find(root, "stablehlo.sort"):
        with ir.InsertionPoint(op), op.location:
            replace_op(op, *_sorted(op))


def _sorted(op: ir.OpView) -> Values:
    shape = build.sizes(op.operands[0])
    axis = (int_attribute(op, "dimension") if "dimension" in op.attributes else -1) % len(shape)
    for operand in list(op.operands)[1:]:
        for size, other in zip(shape, build.sizes(operand), strict=True):
            require_equal(size, other, "its operands differ in shape")

    def merge_pass(number: Values, carried: Values) -> Values:
        width = arith.shli(build.index(1), number[0])
        return loop_nest(
            shape[:axis] + shape[axis + 1 :],
            [build.empty(shape, build.integer(64))],
            lambda line, merged: [_merged(op, axis, line, width, carried[0], merged[0])],
        )

    unsorted = build.tabulate(shape, build.integer(64), [], lambda: arith.index_cast(build.integer(64), _loop(axis)))
    [order] = loop_nest([_passes(shape[axis])], [unsorted], merge_pass)

    def gathered(operand: ir.Value, kind: ir.Type) -> ir.Value:
        def element(source: ir.Value) -> ir.Value:
            return tensor.extract(operand, [_index(source) if i == axis else _loop(i) for i in range(len(shape))])

        result = build.tabulate(shape, element_type(operand), [(order, identity(len(shape)))], element)
        return result if result.type == kind else tensor.cast(kind, result)

    return list(map(gathered, op.operands, op.results.types))


def _merged(op: ir.OpView, axis: int, line: Values, width: ir.Value, order: ir.Value, merged: ir.Value) -> ir.Value:
    """Along one line of `order`, merge each two sorted runs of `width` positions into `merged`."""
    length, one = build.index(build.size(order, axis)), build.index(1)
    last, span = arith.subi(length, one), arith.addi(width, width)

    def at(position: ir.Value) -> list[ir.Value]:
        return [*line[:axis], position, *line[axis:]]

    def step(position: Values, carried: Values) -> Values:
        [target], (result, left, right) = position, carried
        start = arith.andi(target, arith.subi(build.index(0), span))
        middle, end = (arith.minui(arith.addi(start, size), length) for size in (width, span))
        is_first = arith.cmpi(arith.CmpIPredicate.eq, target, start)
        left, right = arith.select(is_first, start, left), arith.select(is_first, middle, right)

        # A run that is used up still offers an element of the line, but the comparison is then ignored.
        first, second = (tensor.extract(order, at(arith.minui(head, last))) for head in (left, right))
        pairs = [tensor.extract(operand, at(_index(source))) for operand in op.operands for source in (second, first)]
        [overtakes] = applied(body(op), pairs)
        has_left, has_right = arith.cmpi(_LESS, left, middle), arith.cmpi(_LESS, right, end)
        takes_right = arith.select(has_left, arith.andi(has_right, overtakes), has_right)
        return [
            tensor.insert(arith.select(takes_right, second, first), result, at(target)),
            arith.select(takes_right, left, arith.addi(left, one)),
            arith.select(takes_right, arith.addi(right, one), right),
        ]

    return loop_nest([length], [merged, build.index(0), build.index(0)], step)[0]


def _passes(length: Size) -> Size:
    """How often 1 must be doubled to reach `length`."""
    if isinstance(length, int):
        return max(length - 1, 0).bit_length()
    last = arith.index_cast(build.integer(64), arith.subi(arith.maxui(length, build.index(1)), build.index(1)))
    return arith.subi(build.index(64), _index(math.ctlz(last)))


def _loop(number: int) -> ir.Value:
    """Inside a `linalg.generic`, the position along one of its loops."""
    attributes = {"dim": ir.IntegerAttr.get(build.integer(64), number)}
    return ir.Operation.create("linalg.index", [ir.IndexType.get()], attributes=attributes).result


def _index(value: ir.Value) -> ir.Value:
    return arith.index_cast(ir.IndexType.get(), value)
