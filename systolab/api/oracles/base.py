"""What an oracle answers, and how a run's output is compared with that."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from systolab.arrays import Array, Arrays
from systolab.errors import CheckError
from systolab.report.schema import OutputDifference

_ROUNDING_ULPS = 4


@dataclass(frozen=True)
class Expected:
    """One output, as the oracle computes it."""

    values: Array
    step: Array | float | None
    """The distance between two quantized values, which broadcasts to `values`. None for plain floats."""
    allowed_steps: int


class Oracle(Protocol):
    PACKAGE: str
    """The package that it imports, which is installed only with its extra."""
    SUFFIX: str
    """That of the files that it runs."""

    def run(self, model: Path, inputs: Arrays) -> Mapping[str, Expected]: ...


def compare(name: str, got: Array, expected: Expected, rtol: float, allowed_steps: int | None) -> OutputDifference:
    """Plain floats agree within `rtol` of the output's largest magnitude, since sums may be in another order."""
    want = expected.values
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        raise CheckError(f"{name} is {got.dtype}{list(got.shape)}, expected {want.dtype}{list(want.shape)}")
    distance = _distance(got, want)
    magnitude = np.nan_to_num(np.abs(want.astype(np.float64)), posinf=0)
    rounding = _ROUNDING_ULPS * float(np.finfo(want.dtype).eps) if want.dtype.kind == "f" else 0.0
    steps = None
    if expected.step is None:
        allowed_steps = None
        differs = beyond = distance > max(rtol, rounding) * magnitude.max(initial=0)
    else:
        allowed_steps = expected.allowed_steps if allowed_steps is None else allowed_steps
        with np.errstate(all="ignore"):
            excess = distance - rounding * magnitude
            counts = np.where(excess > 0, np.ceil(excess / expected.step - 1e-3).clip(1, 2**64), 0)
        differs, beyond, steps = counts > 0, counts > allowed_steps, int(counts.max(initial=0))
    largest = float(distance.max(initial=0))
    return OutputDifference(
        name=name,
        elements=want.size,
        differing=int(np.count_nonzero(differs)),
        beyond=int(np.count_nonzero(beyond)),
        largest_difference=largest if np.isfinite(largest) else None,
        steps=steps,
        allowed_steps=allowed_steps,
    )


def _distance(got: Array, want: Array) -> Array:
    """Infinite where only one of the two is NaN."""
    if want.dtype.kind in "biu":  # Subtracted as integers, because a float cannot tell large ones apart.
        high, low = np.maximum(got, want).astype(np.uint64), np.minimum(got, want).astype(np.uint64)
        return np.asarray(np.subtract(high, low), np.float64)
    with np.errstate(all="ignore"):
        distance = np.abs(got.astype(np.float64) - want.astype(np.float64))
    same = (got == want) | (np.isnan(got) & np.isnan(want))
    return np.where(same, 0, np.where(np.isnan(distance), np.inf, distance))
