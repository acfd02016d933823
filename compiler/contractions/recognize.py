"""Recognizes a contraction by its indexing maps and its body, whatever the operation is called."""

from dataclasses import replace

from systolab.compiler.contractions.aliasing import may_overlap
from systolab.compiler.contractions.factors import NotOffloadable, as_tensor, factor_of
from systolab.compiler.contractions.ranges import within
from systolab.compiler.contractions.terms import Scope, Term, congruent
from systolab.compiler.dialect.contraction import Contraction
from systolab.compiler.ir.bindings import arith, ir, tensor
from systolab.compiler.ir.constants import constant_int
from systolab.compiler.ir.indexing import identity, is_plain
from systolab.compiler.ir.origin import origin_of
from systolab.compiler.ir.query import bits, body, integer_range, producer, terminator
from systolab.compiler.ir.structured import Structured


def recognize(nest: Structured, output: int) -> Contraction:
    """The contraction that computes one output of a sum of integer products, or `NotOffloadable`.

    It creates, at the insertion point, whatever its operands need. After a failure those operations are dead.
    """
    init = nest.outputs[output]
    if any(may_overlap(init, operand) for i, operand in enumerate(nest.op.operands) if i != len(nest.inputs) + output):
        raise NotOffloadable("its result may overlap an operand, so the order of its loops matters")

    subscripts = nest.accesses[len(nest.inputs) + output]
    lhs, rhs = (factor_of(term, bits(init), origin_of(nest.op)) for term in _terms(nest, output))
    found = _oriented(Contraction(lhs, rhs, as_tensor(init, writable=True), subscripts))

    if len(found.loops) != nest.loop_count or not (lhs.subscripts and rhs.subscripts):
        raise NotOffloadable("it does not multiply one tensor by another")
    if fault := next(found.faults(), None):
        raise NotOffloadable(f"as a contraction it {fault}")
    return _absorb_padding(found)


def _terms(nest: Structured, output: int) -> list[Term]:
    addend = nest.addend(output)
    if addend is None:
        raise NotOffloadable("only some of its results are sums of products")
    scope = Scope(nest, dict(enumerate(identity(nest.loop_count))))
    extensions = []
    while cast := producer(addend, arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp):
        addend = cast.operands[0]
        if not isinstance(cast, arith.TruncIOp):
            extensions.append(integer_range(bits(addend), unsigned=isinstance(cast, arith.ExtUIOp)))
    product = producer(addend, arith.MulIOp)
    if product is None or not isinstance(addend.type, ir.IntegerType):
        raise NotOffloadable("it does not sum products of integers")

    terms = [congruent(operand, scope) for operand in product.operands]
    corners = [a * b for a in terms[0].range for b in terms[1].range]
    if not all(within((min(corners), max(corners)), room) for room in extensions):
        raise NotOffloadable("each product wraps before it is widened and summed")
    return terms


def _oriented(found: Contraction) -> Contraction:
    """Put the operand with sliding windows on the left, or else the one that supplies the result's rows."""
    plain = is_plain(found.lhs.subscripts), is_plain(found.rhs.subscripts)
    rows_are_last = bool(found.rows and found.columns) and found.subscripts[-1].loop in found.rows
    swap = plain[0] if plain[0] != plain[1] else rows_are_last
    return replace(found, lhs=found.rhs, rhs=found.lhs) if swap else found


def _absorb_padding(found: Contraction) -> Contraction:
    """Fold in a `tensor.pad` of the left operand if it pads with the zero point, which adds nothing to the sum."""
    pad = producer(found.lhs.tensor, tensor.PadOp)
    if pad is None or pad.low or pad.high or is_plain(found.lhs.subscripts):
        return found
    zero_point = 0 if found.lhs.zero_point is None else constant_int(found.lhs.zero_point)
    if zero_point is None or constant_int(terminator(body(pad)).operands[0]) != zero_point:
        return found
    lhs = replace(found.lhs, tensor=pad.source)
    absorbed = replace(found, lhs=lhs, padding=tuple(zip(pad.static_low, pad.static_high, strict=True)))
    return found if any(absorbed.faults()) else absorbed
