"""The timeline in Chrome's trace format, which Perfetto opens."""

import json
from collections.abc import Iterator

from systolab.errors import InputError
from systolab.report.schema import ReportData, Timeline


def trace(report: ReportData) -> str:
    if not report.timelines:
        raise InputError("there is no timeline for a trace: no cycle of any RTL was simulated")
    events = [
        {"pid": process, "tid": process, **event}
        for process, timeline in enumerate(report.timelines, start=1)
        for event in _events(timeline, report)
    ]
    return json.dumps({"traceEvents": events}) + "\n"


def _events(timeline: Timeline, report: ReportData) -> Iterator[dict[str, object]]:
    """The format counts microseconds. Where the clock is unknown, one stands for a cycle."""
    megahertz = report.setting("clock_mhz")
    scale = f"{megahertz:g} MHz" if megahertz else "1 µs is 1 cycle"
    yield {"ph": "M", "name": "process_name", "args": {"name": f"{timeline.accelerator} ({scale})"}}
    yield {"ph": "M", "name": "thread_name", "args": {"name": "operations"}}

    def nanoseconds(cycles: int) -> int:
        """Times are rounded here, since Perfetto rounds a start and a length separately, and slices could overlap."""
        return round(1000 * cycles / (megahertz or 1))

    def time(cycles: int) -> float:
        return nanoseconds(cycles) / 1000

    start = 0
    for index, cycles in timeline.spans:
        op = report.ops[index]
        name = " ".join(filter(None, (op.name, op.location)))
        figures = {"cycles": cycles, "whole op": {"macs": op.macs, "utilization": op.utilization, **op.counters}}
        length = (nanoseconds(start + cycles) - nanoseconds(start)) / 1000
        yield {"ph": "X", "name": name, "ts": time(start), "dur": length, "args": figures}
        start += cycles
    for engine, bins in timeline.activity.items():
        for number, busy in enumerate([*bins, 0]):
            percent = round(100 * busy / timeline.cycles_per_bin, 1)
            yield {"ph": "C", "name": engine, "ts": time(number * timeline.cycles_per_bin), "args": {"% busy": percent}}
