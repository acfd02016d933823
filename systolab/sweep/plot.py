"""The Pareto plot: a panel for each program, with a front for each set of conditions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from systolab.report.axes import LogAxis
from systolab.report.templating import render_template
from systolab.sweep.rows import MEASURES, Objectives, Row

_LEFT, _RIGHT, _BOTTOM, _TOP = 62, 850, 440, 56
_LETTER_WIDTH, _LINE_HEIGHT = 6.2, 13
_LEAST_STEP = 2


@dataclass(frozen=True)
class Mark:
    row: Row
    x: float
    y: float

    @property
    def design(self) -> str:
        return "/".join(map(str, self.row.point.design.values()))


@dataclass(frozen=True)
class Panel:
    program: str
    x: LogAxis
    y: LogAxis
    marks: list[Mark]
    fronts: dict[str, list[Mark]]
    """The marks on the Pareto front, for each set of conditions."""

    def labelled(self) -> list[Mark]:
        """The marks that get a label: those at which a front drops most, as long as their labels do not overlap."""
        steps = [(math.inf, front[0]) for front in self.fronts.values()]
        steps += [(mark.y - last.y, mark) for front in self.fronts.values() for last, mark in pairwise(front)]
        placed: list[Mark] = []
        for _, mark in sorted((step for step in steps if step[0] >= _LEAST_STEP), key=lambda step: -step[0]):
            width = _LETTER_WIDTH * (len(mark.design) + 2)
            if all(abs(mark.x - other.x) > width or abs(mark.y - other.y) > _LINE_HEIGHT for other in placed):
                placed.append(mark)
        return placed


def as_svg(rows: Sequence[Row], front: Sequence[Row], objectives: Objectives) -> str:
    # A logarithmic axis has no place for a program that offloads nothing.
    places = {row: place for row in rows if (place := objectives.of(row)) and min(place) > 0}
    programs = dict.fromkeys(row.workload.name for row in places)
    return render_template(
        "pareto.svg",
        panels=[_panel(name, {r: p for r, p in places.items() if r.workload.name == name}, front) for name in programs],
        design_keys=list(dict.fromkeys(key for row in rows for key in row.point.design)),
        conditions=list(dict.fromkeys(row.conditions for row in places)),
        x_title=MEASURES[objectives.cost],
        y_title=MEASURES[objectives.time],
    )


def _panel(program: str, places: dict[Row, tuple[float, float]], front: Sequence[Row]) -> Panel:
    costs, times = zip(*places.values(), strict=True)
    x = LogAxis.around([*costs, min(costs) / 1.25], _LEFT, _RIGHT, margin=1.15)
    y = LogAxis.around(times, _BOTTOM, _TOP, margin=1.25)
    marks = {row: Mark(row, x.at(cost), y.at(time)) for row, (cost, time) in places.items()}
    fronts: dict[str, list[Mark]] = {}
    for row in filter(marks.__contains__, front):
        fronts.setdefault(row.conditions, []).append(marks[row])
    return Panel(program, x, y, list(marks.values()), fronts)
