"""Axes for plots that templates draw as SVG."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_STEPS = {0.4: (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), 1.2: (1, 1.5, 2, 3, 5, 7), 3: (1, 2, 5), math.inf: (1,)}
"""The ticks within each decade. A key is the most decades that an axis with those ticks may span."""


@dataclass(frozen=True)
class LogAxis:
    low: float
    high: float
    start: float
    end: float
    """Where `low` and `high` are drawn."""

    @staticmethod
    def around(values: Iterable[float], start: float, end: float, margin: float = 1.5) -> "LogAxis":
        """`values` are positive, and there is at least one."""
        ordered = sorted(values)
        return LogAxis(ordered[0] / margin, ordered[-1] * margin, start, end)

    def at(self, value: float) -> float:
        return round(self.start + (self.end - self.start) * math.log(value / self.low, self.high / self.low), 1)

    def ticks(self, least_gap: float = 0) -> list[float]:
        """Round values that are drawn at least `least_gap` apart."""
        decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        span = math.log10(self.high / self.low)
        steps = next(steps for widest, steps in _STEPS.items() if span < widest)
        ticks = [tick for decade in decades for step in steps if self.low <= (tick := step * 10.0**decade) <= self.high]
        kept: list[float] = []
        for tick in ticks[:: 1 + len(ticks) // 24]:
            if not kept or abs(self.at(tick) - self.at(kept[-1])) >= least_gap:
                kept.append(tick)
        return kept


def round_ticks(limit: int, most: int = 8) -> range:
    """From 0 to below `limit`, by a step of 1, 2 or 5 times a power of ten."""
    steps = (digit * 10**power for power in range(len(str(limit)) + 1) for digit in (1, 2, 5))
    return range(0, limit, next(step for step in steps if step * most >= limit))
