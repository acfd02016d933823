"""For the cost model: the bus, burst by burst."""

import heapq
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count

from systolab.compiler.npu.cost import timing
from systolab.compiler.npu.cost.timing import Timing, Transfer
from systolab.isa.machine import Engine


class Channel:
    """One direction. A burst's address waits in a register until the oldest burst in flight makes room for it."""

    def __init__(self, costs: Timing, *, latency_before: int = 0, latency_after: int = 0) -> None:
        """Memory takes its time before a read's beats, and after a write's."""
        self._before, self._after, self._in_flight = latency_before, latency_after, costs.target.bursts_in_flight
        self._ends = deque([-math.inf] * self._in_flight, self._in_flight)
        """When the latest bursts moved their last beats."""
        self.asked = self._taken = -math.inf
        """When the latest address entered the register, and when memory took it."""
        self._owed = 0.0

    @property
    def last_beat(self) -> float:
        return self._ends[-1]

    def cut(self, transfer: Transfer) -> int:
        """Transfers have a mean number of bursts. What rounding it leaves over goes to the next."""
        bursts = max(round(transfer.bursts + self._owed), 1)
        self._owed += transfer.bursts - bursts
        return bursts

    def turn(self, time: float) -> float:
        """When an address that is ready at `time` would enter the register."""
        return max(time, self._taken)

    def would_end(self, time: float, beats: float) -> float:
        taken = max(self.turn(time), self._ends[0] + self._after) + 1
        return max(taken + self._before, self._ends[-1]) + beats

    def would_have_ended(self, time: float, beats: float) -> float:
        """The same for a `time` before the latest address, if the bursts in flight then were as slow as the latest."""
        backlog = self._ends[-1] - self.asked
        return time + max(self._before + 1, backlog) + beats

    def move(
        self, time: float, bursts: int, beats: float, *, until: float = math.inf, data: float = 0.0, pace: float = 0.0
    ) -> int:
        """Move bursts of `beats` each, whose addresses are ready from `time`, and return how many that were.

        It stops short if another's turn comes at `until`. A write's first beat follows `data`, and its bursts
        cannot be filled faster than one in `pace` cycles.
        """
        ends, before, after, in_flight = self._ends, self._before, self._after, self._in_flight
        taken, end = self.turn(time), max(ends[-1], data)
        moved = 0
        while True:
            asked, room = taken, ends[0] + after
            taken = (asked if asked > room else room) + 1
            data += pace
            end = (taken + before if taken + before > end else end) + beats
            ends.append(end := data if data > end else end)
            moved += 1
            if moved == bursts or taken >= until:
                self.asked, self._taken = asked, taken
                return moved
            if moved == 2 * in_flight:
                # From here on, each round of bursts repeats the one before it.
                period = max(in_flight * beats, before + after + 1 + beats, in_flight * pace * (data >= end))
                rounds = int(min((bursts - moved - 1) / in_flight, (until - taken) / period))
                self.shift(rounds * period)
                ends, end, taken = self._ends, self._ends[-1], taken + rounds * period
                moved, data = moved + rounds * in_flight, data + rounds * in_flight * pace

    def shift(self, cycles: float) -> None:
        self._ends = deque([end + cycles for end in self._ends], self._in_flight)
        self.asked, self._taken = self.asked + cycles, self._taken + cycles


@dataclass(order=True, slots=True)
class _Fetch:
    asked: float
    engine: int
    number: int
    last_beat: float | None = field(default=None, compare=False)
    """Known once it has its place among the loads' bursts."""


@dataclass
class _Queue:
    """The places for one engine's prefetched commands."""

    room: deque[float]
    """When the free places fell empty."""
    fetches: deque[_Fetch] = field(default_factory=deque)
    unasked: int = 0
    handed_over: list[tuple[int, float]] = field(default_factory=list)
    """The last so many of the unasked commands cannot be fetched before this time."""


class Reader:
    """The read channel, which loads share with the fetching of commands. A fetch goes before a load's next burst."""

    def __init__(self, costs: Timing, now: float) -> None:
        """At `now` the queues are empty."""
        self._channel = Channel(costs, latency_before=costs.target.memory_latency - 1)
        self._fetch_beats = costs.fetch_beats
        self._queues = [_Queue(deque([now] * costs.target.commands_prefetched)) for _ in Engine]
        self._numbers = count()
        self._unplaced: list[_Fetch] = []
        """A heap. Loads run ahead, so one that is issued later may still come before these."""
        self.cycles = 0.0
        """For which loads have kept it busy."""

    def expect(self, batches: Sequence[tuple[Sequence[int], float]]) -> None:
        """These come next: each batch's commands by engine, and when the driver hands it to the hardware."""
        for engine, queue in enumerate(self._queues):
            totals = list(accumulate(counts[engine] for counts, _ in reversed(batches)))
            queue.handed_over = list(zip(totals, (time for _, time in reversed(batches)), strict=True))
            queue.unasked = totals[-1] - len(queue.fetches)
            while queue.unasked > 0 and queue.room:
                self._ask(engine)

    def fetched(self, engine: int) -> float:
        """When an engine's next command can start, at the earliest."""
        if not self._queues[engine].fetches:
            self._ask(engine)
        fetch = self._queues[engine].fetches.popleft()
        while engine == Engine.LOAD and fetch.last_beat is None:
            self._place_fetch()
        last_beat = fetch.last_beat or self._channel.would_end(fetch.asked, self._fetch_beats)
        return last_beat + timing.TO_QUEUE

    def started(self, engine: int, time: float) -> None:
        queue = self._queues[engine]
        queue.room.append(time)
        if queue.unasked > 0:
            self._ask(engine)

    def load(self, start: float, transfer: Transfer) -> tuple[float, float]:
        """When its last burst is asked for, and when it is complete."""
        channel, unplaced = self._channel, self._unplaced
        left = bursts = channel.cut(transfer)
        idle_until = channel.would_end(start + 1, 0)
        while left:
            while unplaced and unplaced[0].asked <= channel.turn(start + 1):
                self._place_fetch()
            until = unplaced[0].asked if unplaced else math.inf
            left -= channel.move(start + 1, left, transfer.beats / bursts, until=until)
        self.cycles += channel.last_beat - idle_until
        return channel.asked, channel.last_beat + timing.TO_BANK

    def leap(self, cycles: Sequence[float], commands: Sequence[float], busy: float) -> None:
        """Each engine has run these many commands more, in these many cycles."""
        for queue, shift, run in zip(self._queues, cycles, commands, strict=True):
            for fetch in queue.fetches:
                if fetch.last_beat is not None:
                    fetch.last_beat += shift
            queue.room = deque(time + shift for time in queue.room)
            queue.unasked -= round(run)
        for fetch in self._unplaced:
            fetch.asked += cycles[fetch.engine]
        heapq.heapify(self._unplaced)
        self.cycles += busy
        self._channel.shift(cycles[Engine.LOAD])

    def _ask(self, engine: int) -> None:
        queue = self._queues[engine]
        handed_over = next((time for last, time in queue.handed_over if queue.unasked <= last), 0.0)
        asked = max(queue.room.popleft(), handed_over) + timing.TO_FETCH
        queue.fetches.append(fetch := _Fetch(asked, engine, next(self._numbers)))
        queue.unasked -= 1
        if fetch.asked < self._channel.asked:
            # A layer's first fetches overtake loads of the layer before, which have their places by now.
            fetch.last_beat = self._channel.would_have_ended(fetch.asked, self._fetch_beats)
        heapq.heappush(self._unplaced, fetch)

    def _place_fetch(self) -> None:
        fetch = heapq.heappop(self._unplaced)
        self._channel.move(fetch.asked, 1, self._fetch_beats)
        fetch.last_beat = fetch.last_beat or self._channel.last_beat
