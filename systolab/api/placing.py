"""`--placement` and `--place`: which operations the accelerators may have. docs/exploring.md gives the rules."""

import difflib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from systolab.api.program import checked_choice
from systolab.api.trial import Trial, predicted_rows
from systolab.compiler.estimate.forecast import Forecast
from systolab.compiler.estimate.interpreter import Unpredictable
from systolab.compiler.ir.origin import is_called
from systolab.compiler.pipeline import Placed
from systolab.compiler.placement.pinning import Pins
from systolab.compiler.placement.report_rows import Row
from systolab.errors import InputError, InternalError
from systolab.progress import Progress

Placement = Literal["accelerator", "host", "auto"]
Place = Literal["accelerator", "host"]
Location = str | None

_CHEAPER = "predicted to be cheaper on the host"
_PINNED = "--place keeps it on the host"
_ALL_PINNED = "the placement is host"
_MOST_SINGLE_MOVES = 16


@dataclass(frozen=True)
class Plan:
    pins: Pins = field(default_factory=dict)
    costs: Mapping[Location, Mapping[Place, float]] = field(default_factory=dict)
    """The seconds that each choice would take on either side."""
    forecast: Forecast | None = None
    """If it holds for any inputs."""

    def annotated(self, rows: Sequence[Row]) -> tuple[Row, ...]:
        """The rows of the program as it was planned, with what was predicted of them."""
        rows = rows if self.forecast is None else predicted_rows(self.forecast)
        offloaded = {row.location for row in rows if row.accelerator}
        open_choices, annotated = dict(self.costs), []
        for row in rows:
            if row.location in self.pins and row.accelerator:
                raise InputError(f"{row.location}: error: {row.accelerator} cannot leave this {row.name} to the host")
            is_chosen = row.accelerator or (row.location not in offloaded and row.reason == self.pins.get(row.location))
            if is_chosen and row.location in open_choices:
                row = replace(row, details={**row.details, "predicted_costs": open_choices.pop(row.location)})
            annotated.append(row)
        return tuple(annotated)


def check_choices(placement: Placement, places: Mapping[str, str]) -> None:
    checked_choice("placement", placement, get_args(Placement))
    for place in places.values():
        checked_choice("place", place, get_args(Place))


def uses_accelerators(placement: Placement, places: Mapping[str, str]) -> bool:
    return placement != "host" or bool(places)


def make_plan(trial: Trial, placement: Placement, places: Mapping[str, str], progress: Progress) -> Plan:
    if placement != "auto" and not places:
        return Plan()
    placed, pins = _place_around_faults(trial, placement, places)
    fixed = _resolve(places, placed.rows)
    pins |= {location: _PINNED for location, place in fixed.items() if place == "host"}
    choices = {row.location for row in placed.rows if row.accelerator} - fixed.keys()
    if placement != "auto":
        return Plan(pins | dict.fromkeys(choices if placement == "host" else (), _ALL_PINNED))

    # To give an operation a schedule is to ask for the accelerator.
    choices -= {
        row.location
        for row in placed.rows
        for name in trial.tuning.schedules
        if is_called(name, row.name, row.location)
    }
    try:
        plan = _cheapest(trial, trial.predict(trial.place(pins) if pins else placed), pins, choices)
    except Unpredictable as error:
        progress.notice(f"--placement auto offloads all that it can, since it has no prediction to go by:\n{error}")
        return Plan(pins)
    return plan if not len(trial.examples) or _needs_no_inputs(trial, plan.pins) else replace(plan, forecast=None)


def _place_around_faults(
    trial: Trial, placement: Placement, places: Mapping[str, str]
) -> tuple[Placed, dict[Location, str]]:
    """Offload all that can be, except the operations that the compiler fails on and the user wants on the host."""
    pins: dict[Location, str] = {}
    while True:
        try:
            return trial.place(pins), pins
        except InternalError as fault:
            if fault.operation is None or fault.operation[1] in pins:
                raise
            chosen = [place for name, place in places.items() if is_called(name, *fault.operation)]
            if (chosen[-1] if chosen else placement) != "host":
                raise
            pins[fault.operation[1]] = _PINNED if chosen else _ALL_PINNED


def _cheapest(trial: Trial, offloaded: Forecast, pins: Pins, choices: set[Location]) -> Plan:
    """An operation that is dearer than the host even where it stands is a candidate to move.

    A move changes what its neighbours copy and fuse, so it is kept only if the whole program gains by it.
    """
    on_host = trial.predict_on_host()
    choices = choices - {on_host.rows[row].location for row in on_host.totals.unpriced if on_host.rows}
    here, there = offloaded.seconds_by_location(), on_host.seconds_by_location()
    costs: dict[Location, dict[Place, float]] = {
        location: {"accelerator": seconds, "host": there.get(location, 0.0)}
        for location, seconds in here.items()
        if location in choices
    }
    candidates = [location for location, cost in costs.items() if cost["host"] < cost["accelerator"]]
    tried: dict[frozenset[Location], Forecast] = {frozenset(): offloaded}

    def seconds(moved: frozenset[Location]) -> float:
        if moved not in tried:
            tried[moved] = trial.predict(trial.place({**pins, **dict.fromkeys(moved, _CHEAPER)}))
        return tried[moved].seconds()

    # All at once first: a chain of small operations saves its copies only if it moves as one.
    best = min(frozenset[Location](), frozenset(candidates), key=seconds)
    for location in candidates if len(candidates) <= _MOST_SINGLE_MOVES else ():
        kept, moved = best - {location}, best | {location}
        cost, gain = costs[location], seconds(kept) - seconds(moved)
        if gain > 0:
            best, cost["accelerator"] = moved, cost["host"] + gain
        else:
            best, cost["host"] = kept, cost["accelerator"] - gain
    return Plan({**pins, **dict.fromkeys(best, _CHEAPER)}, costs, tried[best])


def _needs_no_inputs(trial: Trial, pins: Pins) -> bool:
    """A compiled program may be run on others than its examples, and its report must be true of those too."""
    try:
        return not replace(trial, examples=()).predict(trial.place(pins)).totals.unpriced
    except Unpredictable:
        return False


def _resolve(places: Mapping[str, str], rows: Sequence[Row]) -> dict[Location, str]:
    """By location, for the operations that an accelerator would take. A later name overrides an earlier one."""
    fixed: dict[Location, str] = {}
    for name, place in places.items():
        called = [row for row in rows if is_called(name, row.name, row.location)]
        if not called:
            known = sorted({text for row in rows if row.accelerator for text in (row.name, row.location) if text})
            close = difflib.get_close_matches(name, known, n=5, cutoff=0)
            hint = f"; the nearest are {', '.join(close)}" if close else ""
            raise InputError(f"--place {name}: no operation has this location or name{hint}")
        offloadable = [row.location for row in called if row.accelerator]
        if place == "accelerator" and not offloadable:
            raise InputError(f"--place {name}: no accelerator can take it: {called[-1].reason}")
        fixed |= dict.fromkeys(offloadable, place)
    return fixed
