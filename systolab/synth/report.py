"""The synthesis report, as it is stored. docs/synthesis.md says what each field counts."""

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from systolab import files

RESOURCE_NAMES = {"luts": "LUTs", "ffs": "flip-flops", "dsps": "DSPs", "brams": "block RAMs"}


class _Record(BaseModel):
    """Fields read as `record.luts` or, as in the JSON, `record["luts"]`."""

    model_config = ConfigDict(frozen=True)

    def __getitem__(self, key: str) -> Any:
        if key not in type(self).model_fields:
            raise KeyError(key)
        return getattr(self, key)


class Resources(_Record):
    luts: int = 0
    ffs: int = 0
    dsps: int = 0
    brams: int = 0

    def counts(self) -> dict[str, int]:
        return {name: self[name] for name in RESOURCE_NAMES}


class ModuleResources(Resources):
    """What all instances at one place in the hierarchy take, without the modules inside them."""

    instance: str
    """The instances' path, with `[*]` for each index. The top module's path is empty."""
    module: str
    copies: int
    slowest_path_ns: float | None = None
    """After place and route: the latest that a signal reaches one of their registers or memories."""


class Shortage(_Record):
    resource: str
    needed: int
    available: int
    lower: list[str]
    """The target's settings that, when lowered, reduce the need for this resource."""

    def __str__(self) -> str:
        advice = f": lower {' or '.join(self.lower)}" if self.lower else ""
        return f"it needs {self.needed:,} {RESOURCE_NAMES[self.resource]} of {self.available:,}{advice}"


class Step(_Record):
    name: str
    arrival_ns: float


class CriticalPath(_Record):
    start: str
    end: str
    logic_ns: float
    routing_ns: float
    through: list[Step]
    """The signals on the way that still have a name."""


class Timing(_Record):
    speed_grade: int | None = None
    fmax_mhz: float | None = None
    critical_path: CriticalPath | None = None


class Area(Resources):
    cells: dict[str, int]
    """The netlist's primitives, by type."""
    modules: list[ModuleResources]


class _Subject(_Record):
    format: Literal[1] = 1
    name: str
    target: dict[str, Any] | None = None
    """None for a plugin's block."""
    top: str
    parameters: dict[str, int]
    family: str
    part: str | None
    capacity: Resources | None
    shortages: list[Shortage]
    tools: dict[str, str]


class SynthesisReport(Timing, Area, _Subject):
    def save(self, path: str | os.PathLike[str]) -> None:
        files.write(Path(path), self.model_dump_json(indent=1) + "\n")

    def summary(self) -> list[str]:
        """Lines of text that give the totals, any shortage and the critical path."""
        amounts = []
        for resource, name in RESOURCE_NAMES.items():
            share = f" ({self[resource] / self.capacity[resource]:.0%})" if self.capacity else ""
            amounts.append(f"{self[resource]:,} {name}{share}")
        lines = [f"{self.name} on {self.part or self.family}: {', '.join(amounts)}"]
        lines += [f"does not fit: {shortage}" for shortage in self.shortages]
        if path := self.critical_path:
            lines.append(f"clock: {self.fmax_mhz} MHz at speed grade {self.speed_grade}")
            lines.append(f"critical path: {path.logic_ns:.2f} ns of logic and {path.routing_ns:.2f} ns of routing")
            lines.append(f"  {'from':>8}  {path.start}")
            lines += [f"  {step.arrival_ns:5.2f} ns  {step.name}" for step in path.through]
            lines.append(f"  {'to':>8}  {path.end}")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.summary())

    __str__ = __repr__
