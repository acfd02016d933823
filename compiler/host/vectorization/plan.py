"""Decides whether an operation can be vectorized in strips, and in what order its loops run."""

import math
from dataclasses import dataclass

from systolab.compiler.contractions.aliasing import may_overlap
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.indexing import is_plain, loops_in
from systolab.compiler.ir.query import bits, memref_type, static_shape
from systolab.compiler.ir.structured import Structured

_LANEWISE = frozenset(
    f"arith.{name}"
    for name in [
        "addf",
        "addi",
        "andi",
        "cmpf",
        "cmpi",
        "extf",
        "extsi",
        "extui",
        "maximumf",
        "maxnumf",
        "maxsi",
        "maxui",
        "minimumf",
        "minnumf",
        "minsi",
        "minui",
        "mulf",
        "muli",
        "negf",
        "ori",
        "select",
        "sitofp",
        "subf",
        "subi",
        "truncf",
        "trunci",
        "uitofp",
        "xori",
    ]
)
"""These cannot trap on the lanes past the end of a row."""
_LONGEST_STEP = 4
_ROWS = (4, 5, 3, 6, 7, 2)
"""How many rows may share each loaded vector, best first."""


@dataclass(frozen=True)
class Plan:
    """The loops nest as `outer`, strips of `lane`, `inner`, and the reduction in its own order."""

    nest: Structured
    outer: tuple[int, ...]
    lane: int
    """The loop along the result's rows."""
    width: int
    inner: tuple[int, ...]
    """Loops across which a loaded vector stays the same. The last takes `rows` steps at a time."""
    rows: int
    steps: tuple[int | None, ...]
    """For each input, the elements from one lane to the next: 0 for a broadcast, and None if it must be transposed."""


def plan_for(nest: Structured, width: int, register_bytes: int, min_work: int) -> Plan | None:
    """Without a `width`, a strip is long enough for the sums of its rows to hide the latency of an addition."""
    if not _is_lanewise_reduction(nest):
        return None
    sizes = [_static_size(nest, loop) for loop in range(nest.loop_count)]
    *others, lane = loops_in(nest.accesses[-1])
    is_small = None not in sizes and math.prod(size or 0 for size in sizes) < max(min_work, 1)
    if is_small or sizes[lane] == 1 or _step(nest, len(nest.inputs), lane) != 1:
        return None

    used = [position for position in range(len(nest.inputs)) if any(True for _ in nest.body.arguments[position].uses)]
    steps = tuple(_step(nest, position, lane) if position in used else 0 for position in range(len(nest.inputs)))
    loaded = [loops_in(nest.accesses[position]) for position in used if steps[position] != 0]
    inner = [loop for loop in others if sizes[loop] != 1 and not all(loop in loops for loops in loaded)]
    for subscripts in (nest.accesses[position] for position in used if steps[position] is None):
        reuse = math.prod(sizes[loop] or _ROWS[0] for loop in inner if loop not in loops_in(subscripts))
        if not is_plain(subscripts) or reuse < _ROWS[0]:
            return None

    count = sizes[inner[-1]] if inner else 1
    rows = next((rows for rows in _ROWS if count and count % rows == 0), min(count or _ROWS[0], _ROWS[0]))
    if not width:
        width = (4 if rows == 1 else 2) * 8 * register_bytes // max(bits(nest.outputs[0]), 32)
        width = min(width, 1 << ((sizes[lane] or width) - 1).bit_length())
    return Plan(nest, tuple(loop for loop in others if loop not in inner), lane, width, tuple(inner), rows, steps)


def _is_lanewise_reduction(nest: Structured) -> bool:
    if nest.op.results or len(nest.yielded) != 1 or len(nest.body.arguments) != len(nest.op.operands):
        return False
    if not nest.reduction or not nest.accesses[-1] or not is_plain(nest.accesses[-1]):
        return False
    steps = list(nest.body.operations)[:-1]
    values = [*nest.body.arguments, *(value for step in steps for value in step.operands)]
    return (
        all(step.operation.name in _LANEWISE for step in steps)
        and all(isinstance(value.type, ir.IntegerType | ir.FloatType) for value in values)
        # A vector packs narrower elements more tightly than memory does.
        and all(bits(argument) in (8, 16, 32, 64) for argument in nest.body.arguments)
        and not any(may_overlap(nest.outputs[0], value) for value in nest.inputs)
    )


def _static_size(nest: Structured, loop: int) -> int | None:
    operand, axis = nest.axes_of(loop)[0]
    return static_shape(nest.op.operands[operand])[axis]


def _step(nest: Structured, position: int, lane: int) -> int | None:
    subscripts = nest.accesses[position]
    if lane not in loops_in(subscripts):
        return 0
    try:
        is_dense = memref_type(nest.op.operands[position]).get_strides_and_offset()[0][-1] == 1
    except RuntimeError:
        is_dense = False
    step = subscripts[-1].step(lane)
    return step if is_dense and 0 < step <= _LONGEST_STEP and lane not in loops_in(subscripts[:-1]) else None
