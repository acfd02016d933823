"""The synthesis report for a terminal."""

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from systolab.synth.report import RESOURCE_NAMES, SynthesisReport


def render(report: SynthesisReport) -> RenderableType:
    return Group(_table(report), Text(), *(Text(line, overflow="fold") for line in report.summary()))


def _table(report: SynthesisReport) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in ("instance", "module"):
        table.add_column(heading, overflow="fold")
    for heading in (*RESOURCE_NAMES.values(), *(["slowest, ns"] if report.critical_path else [])):
        table.add_column(heading, justify="right", no_wrap=True)
    parents: list[str] = []
    for row in report.modules:
        while parents and not row.instance.startswith(parents[-1]):
            parents.pop()
        name = "  " * len(parents) + row.instance.removeprefix(parents[-1]) if parents else report.top
        parents.append(row.instance and f"{row.instance}.")
        module = row.module if row.copies == 1 else f"{row.copies} × {row.module}"
        counts = [f"{count:,}" if count else "" for count in row.counts().values()]
        delay = [f"{row.slowest_path_ns:.1f}"] if row.slowest_path_ns else []
        table.add_row(Text(name), Text(module), *counts, *delay)
    return table
