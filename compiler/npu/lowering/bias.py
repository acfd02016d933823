"""A contraction's initial values, in the smallest form that the output stage can add."""

from collections.abc import Sequence

import numpy as np

from systolab.compiler.dialect.contraction import Contraction
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array, constant_int, tensor_constant
from systolab.compiler.ir.indexing import Access, access, is_plain, loops_in
from systolab.compiler.ir.query import producer
from systolab.compiler.ir.structured import Structured
from systolab.compiler.npu.lowering.epilogue import source_of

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
