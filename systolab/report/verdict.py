"""The sentences that open the page and the terminal's summary: where the time goes, and what would save most."""

from collections import Counter
from dataclasses import dataclass

from systolab.report.causes import Figures
from systolab.report.schema import Change, OpReport, ReportData
from systolab.report.units import duration, printable

HOST = "host work"
_LEAST_GAIN = 0.01


@dataclass(frozen=True)
class Group:
    """The operations of one kind."""

    kind: str
    count: int
    cycles: int


def kind_of(op: OpReport) -> str:
    return op.kind or op.name if op.placement == "accelerator" else HOST


def groups(report: ReportData) -> list[Group]:
    """The kinds that take any cycles, the slowest first."""
    timed = [(kind_of(op), cycles) for op in report.ops if (cycles := Figures.of(op, report).cycles)]
    counts, totals = Counter(kind for kind, _ in timed), Counter[str]()
    for kind, cycles in timed:
        totals[kind] += cycles
    return [Group(kind, counts[kind], cycles) for kind, cycles in totals.most_common()]


def first_sentence(report: ReportData) -> str | None:
    """None if the report has no time to account for."""
    seconds = report.predicted_seconds or (report.advice and report.advice.predicted_seconds)
    found = groups(report)
    is_host_counted = any(group.kind == HOST for group in found)
    if seconds and seconds.total and seconds.host and seconds.host > seconds.accelerator and not is_host_counted:
        return f"The host takes {seconds.host / seconds.total:.0%} of the predicted time."
    if not found:
        return None
    most, whole = found[0], sum(group.cycles for group in found)
    share = f"{most.cycles / whole:.0%} of the {'predicted ' * report.is_prediction}cycles"
    if most.kind == HOST:
        return f"The host takes {share}."
    layers = f"{most.count:,} {most.kind} layers take" if most.count > 1 else f"One {most.kind} layer takes"
    return printable(f"{layers} {share}.")


def gains(report: ReportData) -> list[tuple[Change, float]]:
    """Each change that was tried, with the share of the time that it would save, the best first."""
    if report.advice is None or not (now := report.advice.predicted_seconds.total):
        return []
    return sorted(((each, 1 - each.seconds / now) for each in report.advice.changes), key=lambda pair: -pair[1])


def advice_sentence(report: ReportData) -> str | None:
    if not (tried := gains(report)):
        return None
    best, gain = tried[0]
    if gain < _LEAST_GAIN:
        return f"None of the {len(tried)} changes that were tried is predicted to save {_LEAST_GAIN:.0%} of the time."
    saving = f"it is predicted to save {gain:.0%} of the time, leaving {duration(best.seconds)}"
    return printable(f"{best.flags} would help most: {saving}.")
