"""Chooses a layer's schedule: a pure function of its shape and the target.

The cost model is asked in three degrees of detail, each about fewer schedules: a bound for every patch of the output,
an outline for the patches that the bound leaves a chance, and a timeline for the best outlines.
"""

import math
from dataclasses import replace
from functools import lru_cache

from systolab.compiler.npu.cost.closed_form import bound, end_cycles, outline
from systolab.compiler.npu.cost.timeline import Timeline
from systolab.compiler.npu.cost.timing import Timing
from systolab.compiler.npu.layer import Layer
from systolab.compiler.npu.scheduling.schedule import Schedule
from systolab.compiler.npu.scheduling.tiling import Tiling, tile
from systolab.compiler.npu.search import candidates
from systolab.target.npu import NpuTarget

_COMMAND_COST = 1
"""Cycles. The host must write each command, so of two schedules that are about as fast the coarser wins."""
_MARGIN = 1.002
"""A schedule must promise to be this much better than the best so far."""
_WAITING = 1.01
_BROKEN_PROMISE = 1.02
_PATCHES_REFINED = 4
_MOST_TIMED = 8
_FEW_STEPS = 60
"""Timelines of so few commands cost too little to save."""
_MOST_STEPS = 1000
"""No further timeline is begun after these many commands, which bounds the time that a large layer takes."""


def choose(layer: Layer, target: NpuTarget) -> Schedule:
    schedule = _choose(layer.shape(), target)
    # Several rows of taps need whole rows, whose length the search has only guessed if it is dynamic.
    return schedule if isinstance(layer.width.taps, int) else replace(schedule, ky=1)


def cycles_alone(layer: Layer, schedule: Schedule, target: NpuTarget) -> int:
    """A prediction, from an idle npu to the last write."""
    return _timed(layer.shape(), schedule, target)[0]


@lru_cache(maxsize=1024)
def _timed(shape: Layer[int], schedule: Schedule, target: NpuTarget) -> tuple[int, int]:
    """Cycles, and the steps that a timeline took to find them."""
    tiling = tile(shape, schedule, target)
    if (rough := outline(tiling, Timing(target))).is_sure:
        return round(rough.cycles), 0
    timeline = Timeline(target)
    timeline.run(tiling)
    timeline.mark()
    timeline.drain()
    return timeline.collect().cycles, timeline.commands


@lru_cache(maxsize=1024)
def _choose(shape: Layer[int], target: NpuTarget) -> Schedule:
    promises = _outlines(shape, target)
    costs = _time_the_best(shape, promises, target, math.inf)
    if (least := min(costs.values())) > min(promises.values()) * _BROKEN_PROMISE:
        # An outline was too hopeful, and may have hidden patches that are better than it turned out to be.
        others = {s: promise for s, promise in _outlines(shape, target, least).items() if s not in costs}
        costs |= _time_the_best(shape, others, target, least)
    return min(costs, key=costs.__getitem__)


def _time_the_best(
    shape: Layer[int], promises: dict[Schedule, float], target: NpuTarget, least: float
) -> dict[Schedule, float]:
    """The costs of those that promise most, until none promises to beat them, or `least`."""
    costs, steps, doubt = {}, 0, 0.0
    for schedule in sorted(promises, key=promises.__getitem__)[:_MOST_TIMED]:
        if steps > _MOST_STEPS or (not 0 < steps <= _FEW_STEPS and promises[schedule] * _MARGIN - doubt >= least):
            break
        cycles, more_steps = _timed(shape, schedule, target)
        costs[schedule] = cost = _cost(tile(shape, schedule, target), cycles)
        least, steps = min(least, cost), steps + more_steps
        # Where one outline was wrong, another may be twice as wrong the other way.
        doubt = max(doubt, 2 * abs(cost - promises[schedule]))
    return costs


def _cost(tiling: Tiling, cycles: float) -> float:
    """A layer's own cycles, and what it costs others."""
    commands = tiling.commands()
    cost = cycles + _COMMAND_COST * sum(commands)
    if tiling.layer.output_bytes == 1:
        # Bytes feed another layer, which can start without a pause if the first of them leave early enough.
        pause = end_cycles(tiling.target) - tiling.target.memory_latency
        cost += max(pause - (cycles - end_cycles(tiling.target)) * (1 - 1 / commands[-1]), 0)
    return cost


def _outlines(shape: Layer[int], target: NpuTarget, floor: float = 0.0) -> dict[Schedule, float]:
    """Each patch is tried with its largest chunks, and with the others if a shorter first load could make it win.

    No promise below `floor` is believed so far as to rule another out.
    """
    costs, least = Timing(target), math.inf
    promises: dict[Schedule, float] = {}

    def consider(tiling: Tiling) -> float:
        """Returns the most that smaller chunks could make of it."""
        nonlocal least
        cycles, first_step, _ = outline(tiling, costs)
        promises[tiling.schedule] = promise = _cost(tiling, cycles)
        least = min(least, max(promise, floor))
        return promise - first_step

    def refine(schedule: Schedule) -> None:
        for tiling in candidates.chunks(shape, schedule, target):
            if tiling.schedule not in promises:
                consider(tiling)

    bounds = {patch: bound(shape, patch, target, _COMMAND_COST) for patch in candidates.patches(shape, target)}
    for patch in sorted(bounds, key=bounds.__getitem__):
        if bounds[patch] * _MARGIN >= least:
            break
        for tiling in candidates.windows(shape, patch, target):
            schedules = [replace(tiling.schedule, order=order) for order in candidates.orders(tiling)]
            hopes = {s: consider(tiling if s == tiling.schedule else tile(shape, s, target)) for s in schedules}
            if hopes[best := min(hopes, key=hopes.__getitem__)] * _MARGIN < least:
                refine(best)
    if least > min(bounds.values()) * _WAITING:
        # The array waits for more than the two ends, and smaller chunks may also give a ring the slots that it lacks.
        for schedule in sorted(promises, key=promises.__getitem__)[:_PATCHES_REFINED]:
            refine(schedule)
    return promises
