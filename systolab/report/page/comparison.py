"""The layers of one run or two, side by side, and what changed between two.

Two runs are ranked by time, since their clocks may differ, and a layer on a native host takes no cycles.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from systolab.report.page.view import Layer, RunView, Time

MOST_ROWS = 1000
_NO_TIME = Time(0, 0, is_predicted=False)


@dataclass(frozen=True)
class Difference:
    """From A to B, in cycles or in seconds."""

    before: float
    after: float
    is_predicted: bool

    @staticmethod
    def in_time(a: Time | None, b: Time | None) -> "Difference | None":
        return Difference(a.seconds, b.seconds, a.is_predicted or b.is_predicted) if a and b else None

    @property
    def amount(self) -> float:
        return self.after - self.before

    @property
    def ratio(self) -> float | None:
        return self.after / self.before if self.before and self.after else None

    @property
    def judgement(self) -> str:
        """Empty for a difference of less than 1%."""
        return "" if abs(self.amount) <= self.before / 100 else "better" if self.amount < 0 else "worse"


@dataclass(frozen=True)
class TableRow:
    runs: Sequence[RunView]
    layers: Sequence[Layer | None]
    """One for each run. None where a run lacks the layer."""

    @property
    def sides(self) -> list[tuple[RunView, Layer | None]]:
        return list(zip(self.runs, self.layers, strict=True))

    @property
    def present(self) -> list[Layer]:
        return [layer for layer in self.layers if layer]

    @property
    def first(self) -> Layer:
        return self.present[0]

    @property
    def most_cycles(self) -> int:
        return max(layer.figures.cycles for layer in self.present)

    @property
    def most_seconds(self) -> float:
        return max(layer.time.seconds if layer.time else 0 for layer in self.present)

    @property
    def is_slowest(self) -> bool:
        return any(layer and layer is run.slowest for run, layer in self.sides)

    @property
    def is_moved(self) -> bool:
        return len({layer.is_offloaded for layer in self.present}) > 1

    @property
    def time(self) -> Difference | None:
        return Difference.in_time(*(layer.time if layer else _NO_TIME for layer in self.layers))

    @property
    def cycles(self) -> Difference | None:
        """None unless both runs count the layer's work in cycles."""
        if not (self.most_cycles and all(run.counts_cycles_of(layer) for run, layer in self.sides if layer)):
            return None
        before, after = (layer.figures.cycles if layer else 0 for layer in self.layers)
        return Difference(before, after, any(run.report.is_prediction for run in self.runs))


@dataclass(frozen=True)
class Table:
    rows: list[TableRow]
    """The slowest first."""
    left_out: int

    @property
    def kinds(self) -> list[str]:
        return sorted({layer.kind for row in self.rows for layer in row.present})


@dataclass(frozen=True)
class Change:
    time: Difference
    cycles: Difference
    causes: dict[str, float]
    """How many more cycles B spends on each."""
    moved: list[TableRow]
    """The layers that one run offloads and the other does not."""
    largest: TableRow | None
    """The layer whose time changes most."""

    @staticmethod
    def between(a: RunView, b: RunView) -> "Change | None":
        time = Difference.in_time(a.time, b.time)
        if not (time and time.ratio):
            return None
        before, after = ({cause: s * r.whole.cycles for cause, s in r.whole.shares().items()} for r in (a, b))
        rows = _rows([a, b])
        changed = [(abs(each.amount), row) for row in rows if (each := row.time) and each.amount]
        return Change(
            time,
            Difference(a.whole.cycles, b.whole.cycles, a.report.is_prediction or b.report.is_prediction),
            {cause: after.get(cause, 0) - before.get(cause, 0) for cause in before | after},
            [row for row in rows if row.is_moved],
            max(changed, key=lambda pair: pair[0])[1] if changed else None,
        )

    @property
    def main_cause(self) -> str:
        return max(self.causes, key=lambda cause: self.causes[cause] * self.cycles.amount)

    @property
    def is_decided(self) -> bool:
        """False if work moved to where its time is unknown."""
        return all(row.time for row in self.moved)


def table(runs: Sequence[RunView]) -> Table:
    rows = _rows(runs)
    return Table(rows[:MOST_ROWS], max(len(rows) - MOST_ROWS, 0))


def _rows(runs: Sequence[RunView]) -> list[TableRow]:
    """The layers that are offloaded or take cycles. A comparison also has those whose time on a native host differs."""
    is_comparison = len(runs) > 1
    keys = {key: None for run in runs for key in run.layers}
    rows = [TableRow(runs, [run.layers.get(key) for run in runs]) for key in keys]
    shown = [
        row
        for row in rows
        if row.most_cycles
        or any(layer.is_offloaded for layer in row.present)
        or (is_comparison and (change := row.time) and change.amount)
    ]
    return sorted(shown, key=lambda row: row.most_seconds if is_comparison else row.most_cycles, reverse=True)


def differing_settings(runs: Sequence[RunView]) -> set[str]:
    settings = [run.settings for run in runs]
    return {key for each in settings for key in each if len({other.get(key) for other in settings}) > 1}
