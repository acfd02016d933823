"""Timelines, laid out on one scale. Positions are shares of the width."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from systolab.report.axes import round_ticks
from systolab.report.page.view import Layer, RunView
from systolab.report.schema import Timeline

_LAST_TICK = 0.85
"""A tick further right would have no room for its label on a phone."""


@dataclass(frozen=True)
class Span:
    layer: Layer
    start: int
    cycles: int


@dataclass(frozen=True)
class Chart:
    run: RunView
    timeline: Timeline
    limit: int
    """The cycles that the width stands for."""

    @property
    def ticks(self) -> range:
        return range(0, math.ceil(self.limit * _LAST_TICK), round_ticks(self.limit).step)

    @property
    def spans(self) -> list[Span]:
        spans, start = [], 0
        for index, cycles in self.timeline.spans:
            spans.append(Span(self.run.layer_of(index), start, cycles))
            start += cycles
        return spans

    @property
    def lanes(self) -> dict[str, str]:
        """Each engine's outline, as an SVG path with a unit for each bin across and 100 down."""
        return {engine: self._outline(bins) for engine, bins in self.timeline.activity.items()}

    def _outline(self, bins: Sequence[int]) -> str:
        levels = (100 - min(-(-100 * busy // self.timeline.cycles_per_bin), 100) for busy in bins)
        return f"M0 100{''.join(f'V{level}h{len(list(run))}' for level, run in groupby(levels))}V100Z"


def charts(runs: Sequence[RunView]) -> list[Chart]:
    timelines = [(run, timeline) for run in runs for timeline in run.report.timelines]
    limit = max([1, *(_length(timeline) for _, timeline in timelines)])
    return [Chart(run, timeline, limit) for run, timeline in timelines]


def _length(timeline: Timeline) -> int:
    binned = timeline.cycles_per_bin * max(map(len, timeline.activity.values()), default=0)
    return max(binned, sum(cycles for _, cycles in timeline.spans))
