"""How the output stage does a `standalone.lookup`: as other bounds of its clamp if it can, and else with a table."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from systolab.compiler.dialect.lookup import ENTRIES
from systolab.isa import steps as isa
from systolab.isa.machine import Unit
from systolab.signature import Array
from systolab.target.npu import NpuTarget

_Bounds = TypeVar("_Bounds", bound=isa.Clamp | isa.Narrow)


def folded(step: _Bounds, table: Array) -> _Bounds | None:
    """One step that does `step` and then the table, if the table only adds a number and clamps."""
    values = np.arange(step.low, step.high + 1)
    for reading in (np.int8, np.uint8):
        results = table.view(reading)[values % ENTRIES].astype(int)
        low, high = int(results[0]), int(results[-1])
        rising = int(np.argmax(results > low))
        offset = int(results[rising] - values[rising]) if high > low else 0
        if low <= high and np.array_equal(np.clip(values + offset, low, high), results):
            candidate = replace(step, zero=step.zero + offset, low=low, high=high)
            if -128 <= candidate.zero <= 255:
                return candidate
    return None


def why_no_table(target: NpuTarget) -> str | None:
    if Unit.TABLE not in target.units:
        return "this npu has no table unit"
    if (size := ENTRIES * target.dim) > target.residual_bank_bytes:
        return f"a table needs {size:,} bytes of the residual bank, which holds {target.residual_bank_bytes:,}"
    return None


def for_each_lane(table: Array, target: NpuTarget) -> Array:
    """The table as the residual bank holds it."""
    return np.repeat(table.view(np.int8), target.dim)
