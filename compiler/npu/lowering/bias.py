"""A contraction's initial values, in the smallest form that the output stage can add."""

from collections.abc import Sequence

import numpy as np

from systolab.compiler.dialect.contraction import Contraction
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array, constant_int, tensor_constant
from systolab.compiler.ir.indexing import Access, access, is_plain, loops_in
from systolab.compiler.ir.query import expect, producer
from systolab.compiler.ir.structured import Structured
from systolab.compiler.npu.lowering.epilogue import Epilogue, source_of
from systolab.compiler.npu.lowering.matching import Array, Misfit
from systolab.isa.steps import Shift

Read = tuple[ir.Value, Access]
"""A tensor, and the subscripts at which it is read."""


def bias_of(c: Contraction, needed: Sequence[int]) -> Read | None:
    """The bias, or None if it is zero. It has an axis for each `needed` loop, and as few others as possible."""
    source = source_of(c.init)
    fill = producer(source, "linalg.fill")
    if producer(source, "tensor.empty") or constant_int(fill.operands[0] if fill else source) == 0:
        return None

    values, subscripts = _broadcast_source(c.init, c.subscripts) or (c.init, c.subscripts)
    array, loops = constant_array(values), loops_in(subscripts)
    if array is None:
        return (values, subscripts) if set(needed) <= set(loops) else (c.init, c.subscripts)
    for axis in reversed(range(array.ndim)):
        if loops[axis] not in needed and (not array.strides[axis] or (array == array.take([0], axis)).all()):
            array = array[(slice(None),) * axis + (0, ...)]
            del loops[axis]
    for loop in set(needed) - set(loops):
        if (length := c.static_size(loop)) is None:
            return c.init, c.subscripts
        array, loops = np.repeat(array[..., None], length, -1), [*loops, loop]
    return tensor_constant(array), access(loops)


def with_fraction(own: Read | None, epilogue: Epilogue, along: Array) -> ir.Value:
    """One bias for the contraction's own and the epilogue's, which lies along the result as `along` says.

    The output stage has one adder, after the shift, so the contraction's bias is shifted here.
    """
    fraction = expect(epilogue.bias, ir.Value)
    if own is None:
        return fraction
    whole, fine, wanted = constant_array(own[0]), constant_array(fraction), loops_in(along.subscripts)
    if whole is None or fine is None:
        raise Misfit
    loops = [loop for loop, length in zip(loops_in(own[1]), whole.shape, strict=True) if length != 1]
    if not set(loops) <= set(wanted):
        raise Misfit
    lengths = [expect(length, int) for length in along.shape]
    whole = whole.squeeze().transpose([loops.index(loop) for loop in wanted if loop in loops])
    whole = whole.reshape([length if loop in loops else 1 for loop, length in zip(wanted, lengths, strict=True)])
    shift = sum(step.bits for step in epilogue.steps if isinstance(step, Shift))
    return tensor_constant((whole.astype(np.int32) << shift) + fine.astype(np.int32).reshape(lengths))


def _broadcast_source(init: ir.Value, subscripts: Access) -> Read | None:
    """The tensor of which `init` holds copies, if a linalg operation does nothing but make them."""
    nest = Structured.of(producer(init))
    if nest is None or len(nest.inputs) != 1 or len(nest.outputs) != 1 or nest.yielded[0] != nest.body.arguments[0]:
        return None
    source, (read, written) = nest.inputs[0], nest.accesses
    if not isinstance(source.type, ir.RankedTensorType) or not is_plain(written) or nest.reduction:
        return None
    loops = dict(zip(loops_in(written), subscripts, strict=True))
    read = tuple(index.substitute(loops) for index in read)
    return (source, read) if is_plain(read) or constant_array(source) is None else None
