"""A report, with what the page derives from it."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from systolab.report.causes import Figures, bottleneck, host_cost
from systolab.report.schema import OpReport, ReportData

_FOLDERS_OF_A_POSITION = re.compile(r"^.*/(?=[^/]*:\d+:\d+$)")


@dataclass(frozen=True)
class OpView:
    op: OpReport
    number: int
    """Its place in the program, from 1."""
    figures: Figures

    @property
    def location(self) -> str:
        return _FOLDERS_OF_A_POSITION.sub("", self.op.location or "")

    @property
    def title(self) -> str:
        return f"{self.op.name} {self.location}".strip()

    @property
    def notes(self) -> dict[str, object]:
        """What its accelerator adds to the report, such as a schedule."""
        return {name: note for name, note in (self.op.model_extra or {}).items() if not name.startswith("predicted_")}


@dataclass(frozen=True)
class RunView:
    report: ReportData
    tag: str
    """The run's label on a page that compares two runs."""

    @cached_property
    def whole(self) -> Figures:
        return Figures.of(self.report, self.report)

    @cached_property
    def ops(self) -> list[OpView]:
        return [OpView(op, n, Figures.of(op, self.report)) for n, op in enumerate(self.report.ops, start=1)]

    @cached_property
    def slowest(self) -> OpView | None:
        timed = [view for view in self.ops if view.figures.cycles and self.whole.cycles]
        return max(timed, key=lambda view: view.figures.cycles, default=None)

    @property
    def most_wasteful(self) -> OpView | None:
        """The operation that loses the most cycles, if that is not the slowest."""
        found = max(self.ops, key=lambda view: view.figures.lost_cycles, default=None)
        return (
            found if found and self.slowest and found.figures.lost_cycles > self.slowest.figures.lost_cycles else None
        )

    @property
    def host_ops(self) -> list[OpView]:
        """The operations on the host, with the slowest first as far as their time is known."""

        def cost(view: OpView) -> tuple[float, int]:
            return host_cost(view.op, self.report), view.op.macs

        return sorted((view for view in self.ops if view.op.placement != "accelerator"), key=cost, reverse=True)

    @property
    def name(self) -> str:
        return "/".join((self.report.program or "program").split("/")[-2:])

    @property
    def settings(self) -> dict[str, str]:
        """The target's settings. Those in a section have dotted names, such as `host.clock_mhz`."""
        flat: dict[str, object] = {}
        for key, value in self.report.target.items():
            flat |= (
                {f"{key}.{name}": inner for name, inner in value.items()} if isinstance(value, dict) else {key: value}
            )
        return {key: str(value).removesuffix(".0") for key, value in flat.items() if value}

    @property
    def seconds(self) -> float | None:
        """The accelerator's time, if its clock is known."""
        megahertz = self.report.setting("clock_mhz")
        return self.whole.cycles / megahertz / 1e6 if megahertz and self.whole.cycles else None

    def bottleneck(self, figures: Figures) -> str:
        return bottleneck(figures, self.report)

    def keyed_ops(self) -> dict[tuple[str, int], OpView]:
        """The operations by title and occurrence, which stay the same from one target to another."""
        seen: Counter[str] = Counter()
        keyed = {}
        for view in self.ops:
            if view.op.placement == "accelerator" or view.op.macs:
                seen[view.title] += 1
                keyed[view.title, seen[view.title]] = view
        return keyed
