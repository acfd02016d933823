"""The loops that issue a layer's commands.

Commands come in plain sequential order. The driver finds their dependencies, and the three engines run as far ahead
of each other as the rotation of the buffers allows, so the loops need no software pipelining.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Protocol

from systolab.compiler.npu.layer import Layer
from systolab.compiler.npu.scheduling.tiles import Chunk, Patch, Span, Tiles, reach
from systolab.compiler.npu.scheduling.tiling import Tiling
from systolab.isa.calls import Command
from systolab.isa.machine import Space
from systolab.isa.numbers import Number

_EXTRAS = Space.BIASES, Space.SCALES, Space.RESIDUALS


class Machine(Protocol):
    """What a nest runs on."""

    def cut(self, length: Number, size: int) -> Iterator[Span]:
        """A loop over the tiles of an axis."""

    def when_zero(self, amount: Number, action: Callable[[], None]) -> None: ...

    def reserve(self, space: Space, size: int) -> Number:
        """The next buffer of a space's ring."""

    def issue(self, command: Command) -> None: ...


def run(tiling: Tiling, machine: Machine) -> None:
    def repeat(indices: tuple[Number, ...]) -> None:
        layer = tiling.layer
        if len(indices) == len(layer.repeats):
            _Nest(tiling, layer.at(indices) if indices else layer, machine).run()
        else:
            for index, _ in machine.cut(layer.repeats[len(indices)], 1):
                repeat((*indices, index))

    repeat(())


class _Nest:
    def __init__(self, tiling: Tiling, layer: Layer, machine: Machine) -> None:
        self.tiling, self.layer, self.machine, self.tiles = tiling, layer, machine, Tiles(tiling, layer)
        self.held: dict[Space, Number] = {}

    def run(self) -> None:
        if self.tiling.schedule.order == "mn":
            for y, x in self._pixels():
                for n in self._columns():
                    self._patch(Patch(y, x, n))
        else:
            for n in self._columns():
                for y, x in self._pixels():
                    self._patch(Patch(y, x, n))

    def _pixels(self) -> Iterator[tuple[Span, Span]]:
        self._hold_across("m")
        for y in self.machine.cut(self.layer.height.outputs, self.tiling.schedule.m):
            for x in self.machine.cut(self.layer.width.outputs, self.tiling.schedule.x):
                yield y, x

    def _columns(self) -> Iterator[Span]:
        self._hold_across("n")
        return self.machine.cut(self.layer.columns, self.tiling.schedule.n)

    def _hold_across(self, loop: str) -> None:
        for space, buffer in self.tiling.buffers.items():
            if buffer.held_across == loop:
                self.held[space] = self.machine.reserve(space, buffer.size * buffer.tiles)

    def _patch(self, patch: Patch) -> None:
        layer, schedule, machine, tiles = self.layer, self.tiling.schedule, self.machine, self.tiles
        sums = machine.reserve(Space.ACCUMULATORS, self.tiling.buffers[Space.ACCUMULATORS].size)
        if self.tiling.counts["k"] is None:
            steps = layer.height.taps * layer.width.taps * layer.channels
            machine.when_zero(steps, lambda: machine.issue(tiles.clear(sums, patch)))
        for ky in machine.cut(layer.height.taps, schedule.ky):
            for kx in machine.cut(layer.width.taps, schedule.kx):
                for c in machine.cut(layer.channels, schedule.k):
                    self._step(sums, patch, Chunk(ky, kx, c))

        def load_extra(bank: Space, offset: Number) -> None:
            machine.issue(tiles.load_extra(bank, offset, patch))

        banks = [bank for bank in _EXTRAS if bank in self.tiling.buffers]
        extras = {bank: self._fetch(bank, patch, None, partial(load_extra, bank)) for bank in banks}
        machine.issue(tiles.store(sums, extras, patch))

    def _step(self, sums: Number, patch: Patch, chunk: Chunk) -> None:
        layer, issue, tiles = self.layer, self.machine.issue, self.tiles
        rows, pixels = reach(layer.height, patch.y, chunk.ky), reach(layer.width, patch.x, chunk.kx)

        def load_weights(offset: Number) -> None:
            issue(tiles.load_weights(offset, patch.n, chunk))
            if layer.weight_zeros:
                issue(tiles.load_weight_zeros(offset, patch.n))

        def load_input(offset: Number) -> None:
            issue(tiles.load_input(offset, patch, chunk, rows, pixels))

        # Weights go first: the input may have to wait for the layer before, and holds up all loads behind it.
        weights = self._fetch(Space.WEIGHTS, patch, chunk, load_weights) if layer.weights else 0
        inputs = self._fetch(Space.INPUTS, patch, chunk, load_input)
        issue(tiles.compute(sums, inputs, weights, patch, chunk, rows, pixels))

    def _fetch(self, space: Space, patch: Patch, chunk: Chunk | None, load: Callable[[Number], None]) -> Number:
        """Where a tile of an operand is. One that is held is loaded when it is first used, and any other each time."""
        size, _, across, _ = self.tiling.buffers[space]
        if across is None:
            offset = self.machine.reserve(space, size)
            load(offset)
            return offset
        offset = self.held[space] + self._slot(across, patch, chunk) * size
        self.machine.when_zero(patch.n.start if across == "n" else patch.y.start + patch.x.start, lambda: load(offset))
        return offset

    def _slot(self, across: str, patch: Patch, chunk: Chunk | None) -> Number:
        """A tile's number among those that are held together."""
        layer, s = self.layer, self.tiling.schedule
        cuts: list[tuple[Span, Number, int]] = []
        if across == s.order[0] == "m":
            cuts += [(patch.n, layer.columns, s.n)]
        elif across == s.order[0]:
            cuts += [(patch.y, layer.height.outputs, s.m), (patch.x, layer.width.outputs, s.x)]
        if chunk:
            cuts += [
                (chunk.ky, layer.height.taps, s.ky),
                (chunk.kx, layer.width.taps, s.kx),
                (chunk.c, layer.channels, s.k),
            ]
        slot: Number = 0
        for span, length, size in cuts:
            slot = slot * ((length + (size - 1)) // size) + span.start // size
        return slot
