"""The schedules that are worth a thought: sizes that are about powers of two, evened out over each axis."""

from collections.abc import Iterator
from dataclasses import replace

from systolab.compiler.npu.layer import Layer
from systolab.compiler.npu.scheduling.schedule import ORDERS, Schedule
from systolab.compiler.npu.scheduling.tiling import Tiling, tile
from systolab.isa.calls import MAX_COUNT
from systolab.isa.machine import Space
from systolab.isa.numbers import ceil_div
from systolab.target.npu import NpuTarget


def patches(shape: Layer[int], target: NpuTarget) -> Iterator[Schedule]:
    """Tiles of the output that fit the accumulators and the output stage's banks."""
    room, dim = target.capacities, target.dim
    for n in _cuts(shape.columns, dim, min(room[Space.SCALES] // 4, MAX_COUNT // 2)):
        vectors = ceil_div(n, dim)
        most = room[Space.ACCUMULATORS] // vectors
        if shape.residual:
            most = min(most, room[Space.RESIDUALS] // n)
        if shape.bias and shape.bias.varies_by_pixel:
            most = min(most, room[Space.BIASES] // (vectors * target.vector_bytes))
        yield from (Schedule(m, n, x=x) for m, x in _pixels(shape, most))


def windows(shape: Layer[int], patch: Schedule, target: NpuTarget) -> Iterator[Tiling]:
    """A patch with its largest chunk of the reduction that rotates, or else that fits.

    If a whole window leaves room for only a few channels, it is also cut into rows of taps, and then into taps.
    """
    rows, taps = shape.height.taps, shape.width.taps
    wide = min(shape.channels, max(target.dim, 4 * target.bus_bytes))
    room, widest = target.capacities, 0
    for ky, kx in [*((ky, taps) for ky in _cuts(rows, 1, rows)), *((1, kx) for kx in _cuts(taps, 1, taps - 1))]:
        tiling = None
        for tiling in chunks(shape, replace(patch, ky=ky, kx=kx), target):
            if _rotates(tiling, room):
                break
            if tiling.counts["k"] == 1:
                yield tiling  # A tile that stays for a whole loop need not rotate.
        if tiling is not None and tiling.schedule.k > widest:
            yield tiling
            widest = tiling.schedule.k if _rotates(tiling, room) else 0
            if widest >= wide:
                return


def chunks(shape: Layer[int], s: Schedule, target: NpuTarget) -> Iterator[Tiling]:
    """A schedule with each number of channels that fits, largest first."""
    most = target.weight_bank_bytes // (s.ky * s.kx * s.n) if shape.weights else 1
    for k in _cuts(shape.channels, target.dim, min(most, MAX_COUNT // 2)):
        tiling = tile(shape, Schedule(s.m, s.n, k, s.x, s.ky, s.kx, s.order), target)
        if not any(tiling.faults()):
            yield tiling


def _rotates(tiling: Tiling, room: tuple[int, ...]) -> bool:
    """Whether a chunk can be loaded while the one before it is in use."""
    return all(2 * buffer.size <= room[space] for space, buffer in tiling.buffers.items() if space <= Space.WEIGHTS)


def orders(tiling: Tiling) -> tuple[str, ...]:
    return ORDERS[:1] if 1 in (tiling.counts["m"], tiling.counts["n"]) else ORDERS


def _pixels(shape: Layer[int], most: int) -> list[tuple[int, int]]:
    """Rows, and pixels of a row, for tiles of at most `most` pixels."""
    height, width = shape.height.outputs, shape.width.outputs
    found: dict[tuple[int, int], None] = {}
    for halvings in range(most.bit_length()):
        pixels = most >> halvings
        found[(_even(height, pixels // width), width) if pixels >= width else (1, _even(width, pixels))] = None
    return list(found)


def _cuts(length: int, unit: int, most: int) -> list[int]:
    """Tile sizes of about `unit` times a power of two, largest first."""
    units = ceil_div(length, unit)
    sizes = {min(unit * _even(units, 1 << power), length) for power in range(units.bit_length() + 1)}
    return sorted((size for size in sizes if size <= most), reverse=True)


def _even(length: int, most: int) -> int:
    """The smallest tile that needs no more iterations than one of size `most`."""
    return ceil_div(length, ceil_div(length, most))
