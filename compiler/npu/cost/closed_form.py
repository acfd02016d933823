"""The cost model in closed form, to find the few schedules that are worth a timeline.

The first tile's commands stand for all. A layer is as slow as its busiest engine, plus the time for which that engine
waits at either end. The layers here hold only `int`s.
"""

from math import prod, sqrt
from typing import NamedTuple, cast

from systolab.compiler.npu.cost import timing
from systolab.compiler.npu.cost.timing import Timing, count_passes
from systolab.compiler.npu.layer import Layer
from systolab.compiler.npu.scheduling.schedule import Schedule
from systolab.compiler.npu.scheduling.tiles import Chunk, Patch, Reach, Span, Tiles
from systolab.compiler.npu.scheduling.tiling import Tiling
from systolab.isa.calls import Load, Store
from systolab.isa.machine import Kind, Size, Space
from systolab.isa.numbers import ceil_div
from systolab.target.npu import NpuTarget

_SURE_WITHIN = 1.02


def bound(layer: Layer[int], patch: Schedule, target: NpuTarget, command_cost: float) -> float:
    """The cycles of the best schedule with this tile of the output, if only its two ends made the array wait."""
    taps = layer.height.taps * layer.width.taps
    if layer.kind == Kind.DENSE:
        passes = ceil_div(layer.columns, target.dim) * ceil_div(taps * layer.channels, target.dim)
    else:
        passes = ceil_div(taps * layer.columns, target.dim)
    computing = passes * _pass_cycles(layer, patch, target.dim) * prod(layer.repeats)
    last_store = patch.m * patch.x * patch.n * layer.output_bytes / target.bus_bytes

    # More chunks make the first load shorter. Each takes a compute and, as a rule, a load.
    depth = layer.channels if layer.kind == Kind.DENSE else 1
    loaded = patch.m * patch.x * (depth if layer.kind == Kind.DENSE else patch.n)
    loaded += taps * depth * patch.n if layer.weights else 0
    patches = layer.height.outputs * layer.width.outputs * layer.columns * prod(layer.repeats)
    each = command_cost * patches / (patch.m * patch.x * patch.n)
    chunks = min(max(sqrt(loaded / target.bus_bytes / (2 * each)), 1), ceil_div(depth, target.dim))
    start = loaded / target.bus_bytes / chunks
    return float(end_cycles(target) + start + computing + last_store + each * (2 * chunks + 1))


class Outline(NamedTuple):
    cycles: float
    first_step: float
    """The loads before the first pixel, which smaller chunks of the reduction would shorten."""
    is_sure: bool
    """Whether loads and stores have so much time to spare that a timeline would have nothing to add."""


def outline(tiling: Tiling, costs: Timing) -> Outline:
    layer = tiling.known_layer
    s, target, room = tiling.schedule, tiling.target, tiling.target.capacities
    # How many first tiles' worth each loop holds.
    worth = {
        "m": layer.height.outputs * layer.width.outputs / (s.m * s.x),
        "n": layer.columns / s.n,
        "k": layer.height.taps * layer.width.taps * layer.channels / (s.ky * s.kx * s.k),
    }
    tiles, patch = Tiles(tiling, layer), Patch(Span(0, s.m), Span(0, s.x), Span(0, s.n))
    commands, repeats = tiling.commands(), prod(layer.repeats)

    computing = _computing(tiling)
    patch_time = computing / (worth["m"] * worth["n"])
    step = patch_time / worth["k"]
    store = cast(Store[int], tiles.store(0, dict.fromkeys(Space, 0), patch))
    one_store = max(costs.stream_cycles(costs.store(store)), costs.chunks(store))
    storing = one_store * worth["m"] * worth["n"]
    loads = _loads(tiles, patch, worth, computing, costs)
    loading = loads.whole + sum(commands) / repeats * costs.fetch_cycles

    slots = room[Space.ACCUMULATORS] // tiling.buffers[Space.ACCUMULATORS].size
    tight = max(loads.stalls, _stalls(commands[2] / repeats, slots, patch_time, one_store + 3 * target.dim))
    stalls = tight + sum(commands) / repeats / Size.BATCH_COMMANDS * costs.mark_cycles
    fetching = max(commands) / repeats * (target.memory_latency + timing.QUEUE) / target.commands_prefetched

    # The array cannot get ahead of the loads for its first step, its first patch, or the outer loop's first sweep.
    sweep_time = computing / worth[s.order[0]]
    late = max(loads.first_step, loads.first_patch + step - patch_time, loads.first_sweep + step - sweep_time)
    first_store = max(loads.first_step + patch_time, loads.first_patch + step)
    once = max(max(late + computing + stalls, loading + step, fetching) + one_store, first_store + storing)
    again = max(computing + stalls, loading, storing, fetching)
    is_sure = not tight and max(loading, storing, fetching) < computing / 2 and once < computing * _SURE_WITHIN
    return Outline(end_cycles(target) + once + (repeats - 1) * again, loads.first_step, is_sure)


class _Loads(NamedTuple):
    """Cycles of the load engine."""

    first_step: float
    first_patch: float
    first_sweep: float
    whole: float
    stalls: float
    """Those for which the array waits because a bank has room for too few tiles."""


def _loads(tiles: Tiles, patch: Patch, worth: dict[str, float], computing: int, costs: Timing) -> _Loads:
    tiling, target, room = tiles.tiling, costs.target, costs.target.capacities
    s, counts = tiling.schedule, tiling.counts
    chunk = Chunk(Span(0, s.ky), Span(0, s.kx), Span(0, s.k))
    first_step = first_patch = first_sweep = whole = stalls = 0.0
    for space, (size, depends_on, held_across, held) in tiling.buffers.items():
        if space == Space.ACCUMULATORS:
            continue
        if space == Space.INPUTS:
            load = tiles.load_input(0, patch, chunk, *(Reach(0, length, 0) for length in tiling.reach))
        else:
            load = (
                tiles.load_weights(0, patch.n, chunk) if space == Space.WEIGHTS else tiles.load_extra(space, 0, patch)
            )
        cycles = costs.stream_cycles(costs.load(cast(Load[int], load)))
        times = {i: worth[i] if i in depends_on else 1 if i in (held_across, "k") else counts[i] or 0 for i in "mnk"}
        loads = times["m"] * times["n"] * times["k"]
        first_step += cycles if "k" in depends_on else 0
        first_patch += cycles * times["k"]
        first_sweep += cycles * times[s.order[1]] * times["k"]
        whole += cycles * loads
        if held == 1:
            refill = (first_step if "k" in depends_on else cycles) + target.memory_latency + 3 * target.dim
            stalls = max(stalls, _stalls(loads, room[space] // size, computing / loads, refill))
    return _Loads(first_step, first_patch, first_sweep, whole, stalls)


def _stalls(tiles: float, slots: int, use: float, refill: float) -> float:
    """While one slot of a ring is filled or emptied, the others must keep the array at work."""
    return max(tiles - slots, 0) * max((use + refill) / slots - use, 0)


def end_cycles(target: NpuTarget) -> int:
    """The latencies of the first fetch, the first load, the array and the last store."""
    pipelines = timing.FIRST_FETCH + timing.QUEUE + timing.READ_PIPELINE + timing.ARRAY_EDGES + timing.OUTPUT_STAGE
    return 3 * target.memory_latency + 3 * target.dim + pipelines


def _computing(tiling: Tiling) -> int:
    """The array's cycles, if it never had to wait for a load or a store."""
    layer = tiling.known_layer
    s, dim, height, width = tiling.schedule, tiling.target.dim, layer.height, layer.width
    steps = height.dilation * tiling.row_pitch, width.dilation * tiling.pixel_pitch
    passes = sum(
        a * b * c * d * count_passes(layer.kind, n, k, ky, kx, *steps, dim)
        for n, a in _parts(layer.columns, s.n)
        for k, b in _parts(layer.channels, s.k)
        for ky, c in _parts(height.taps, s.ky)
        for kx, d in _parts(width.taps, s.kx)
    )
    return passes * _pass_cycles(layer, s, dim)


def _pass_cycles(layer: Layer[int], s: Schedule, dim: int) -> int:
    """One pass of every tile of pixels."""
    rows, pixels = _parts(layer.height.outputs, s.m), _parts(layer.width.outputs, s.x)
    return sum(i * j * max(m * x, dim) for m, i in rows for x, j in pixels)


def _parts(length: int, size: int) -> list[tuple[int, int]]:
    """The sizes of an axis's tiles, and how many have each."""
    whole, rest = divmod(length, size)
    return [(size, whole), (rest, 1)] if rest else [(size, whole)]
