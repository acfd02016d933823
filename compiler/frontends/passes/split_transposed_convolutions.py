"""Replace a contraction over an input with zeros between its pixels by one contraction for each phase of the result.

A requantization or a table that follows is applied to each phase, so that an accelerator can still fuse it.
"""

from math import prod

from systolab.compiler.contractions.phases import phases
from systolab.compiler.dialect.contraction import Contraction, ContractionOp
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.query import element_type, find, replace_op, shaped_type, static_shape, users

_RESHAPES = "tensor.collapse_shape", "tensor.expand_shape"
_FOR_EACH_CHANNEL = "standalone.requantize", "standalone.rescale", "standalone.lookup"
"""These treat all pixels of their first operand alike, unless they take a second tensor."""


def run(root: ir.Operation) -> None:
    for op in find(root, ContractionOp):
        with working_on(op), ir.InsertionPoint(op), op.location:
            if found := list(phases(Contraction.of(op))):
                _split(op, found)


def _split(op: ContractionOp, found: list[tuple[list[range], Contraction]]) -> None:
    shape = shaped_type(op.result).shape
    pixel_axes = 1 + max((axis for at, _ in found for axis, n in enumerate(shape) if len(at[axis]) != n), default=-1)
    followers = _followers(op, shape[:pixel_axes])
    last = (followers or [op])[-1]
    with ir.InsertionPoint(last):
        whole = build.empty(shaped_type(last.result).shape, element_type(last.result))
        for positions, phase in found:
            part, pixels = phase.emit(), positions[:pixel_axes]
            for follower in followers:
                part = _applied(follower, part, list(map(len, pixels)))
            pixels += map(range, shaped_type(whole).shape[pixel_axes:])
            starts, steps = [axis.start for axis in pixels], [axis.step for axis in pixels]
            whole = build.inserted(part, whole, starts, shaped_type(part).shape, steps)
    replace_op(last, whole)
    for replaced in reversed([op, *followers][:-1]):
        replaced.erase()


def _followers(op: ir.OpView, pixels: list[int]) -> list[ir.OpView]:
    """The chain of only users that can be applied to each phase, because they keep the axes of pixels."""
    chain = [op]
    while len(found := users(chain[-1].result)) == 1 and found[0].operation.name in _RESHAPES + _FOR_EACH_CHANNEL:
        (user,), shape = found, list(static_shape(found[0].result))
        keeps_pixels = shape[: len(pixels)] == pixels and len(shape) > len(pixels) and None not in shape
        has_only_vectors = all(len(static_shape(other)) <= 1 for other in list(user.operands)[1:])
        if not keeps_pixels or not has_only_vectors or user.operands[0] != chain[-1].result:
            break
        if user.operation.block != op.operation.block:
            break
        chain.append(user)
    return chain[1:]


def _applied(op: ir.OpView, part: ir.Value, pixels: list[int]) -> ir.Value:
    old, new = (shaped_type(value).shape[len(pixels) :] for value in (part, op.result))
    with op.location:
        if op.operation.name in _RESHAPES:
            groups = [[length] for length in pixels]
            flat = build.collapsed(part, [*groups, old])
            return flat if new == [prod(old)] else build.expanded(flat, [*groups, new])
        kind = build.tensor_type([*pixels, *new], element_type(op.result))
        attributes = {name: op.attributes[name] for name in op.attributes}
        return ir.Operation.create(op.operation.name, [kind], [part, *list(op.operands)[1:]], attributes).result
