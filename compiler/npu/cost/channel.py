"""Models the timing of the AXI bus's read and write channels, burst by burst."""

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
    """One direction of the bus.

    Only so many bursts may be in flight. A further burst's address waits in a register until the oldest has ended.
    """

    def __init__(self, costs: Timing, *, latency_before: int = 0, latency_after: int = 0) -> None:
        """Memory's latency comes before the beats of a read, and after the beats of a write."""
        self._before, self._after, self._in_flight = latency_before, latency_after, costs.target.bursts_in_flight
        self._ends = deque([-math.inf] * self._in_flight, self._in_flight)
        """When the latest bursts moved their last beats."""
        self.requested = self._accepted = -math.inf
        """When the latest address entered the register, and when memory took it."""
        self._rounding_error = 0.0

    @property
    def last_beat(self) -> float:
        return self._ends[-1]

    def count_bursts(self, transfer: Transfer) -> int:
        """Round a transfer's mean number of bursts to a whole number. The error is carried to the next transfer."""
        bursts = max(round(transfer.bursts + self._rounding_error), 1)
        self._rounding_error += transfer.bursts - bursts
        return bursts

    def entry_time(self, time: float) -> float:
        """When an address that is ready at `time` would enter the register."""
        return max(time, self._accepted)

    def would_end(self, time: float, beats: float) -> float:
        """When a burst whose address is ready at `time` would move its last beat. The channel does not change."""
        taken = max(self.entry_time(time), self._ends[0] + self._after) + 1
        return max(taken + self._before, self._ends[-1]) + beats

    def would_have_ended(self, time: float, beats: float) -> float:
        """Like `would_end`, for a `time` before the latest address. It assumes that the backlog was as it is now."""
        backlog = self._ends[-1] - self.requested
        return time + max(self._before + 1, backlog) + beats

    def move(
        self, time: float, bursts: int, beats: float, *, until: float = math.inf, data: float = 0.0, pace: float = 0.0
    ) -> int:
        """Move bursts of `beats` each, whose addresses are ready from `time`, and return how many that were.

        It stops early at the time `until`, when another request gets the channel. For a write, `data` is when the
        data begin to arrive, and `pace` is the cycles that it takes to produce one burst of them.
        """
        ends, before, after, in_flight = self._ends, self._before, self._after, self._in_flight
        taken, end = self.entry_time(time), max(ends[-1], data)
        moved = 0
        while True:
            requested, room = taken, ends[0] + after
            taken = (requested if requested > room else room) + 1
            data += pace
            end = (taken + before if taken + before > end else end) + beats
            ends.append(end := data if data > end else end)
            moved += 1
            if moved == bursts or taken >= until:
                self.requested, self._accepted = requested, taken
                return moved
            if moved == 2 * in_flight:
                # From here on, each round of bursts repeats the one before it.
                period = max(in_flight * beats, before + after + 1 + beats, in_flight * pace * (data >= end))
                rounds = int(min((bursts - moved - 1) / in_flight, (until - taken) / period))
                self.shift(rounds * period)
                ends, end, taken = self._ends, self._ends[-1], taken + rounds * period
                moved, data = moved + rounds * in_flight, data + rounds * in_flight * pace

    def shift(self, cycles: float) -> None:
        """Move all recorded times later by `cycles`."""
        self._ends = deque([end + cycles for end in self._ends], self._in_flight)
        self.requested, self._accepted = self.requested + cycles, self._accepted + cycles


@dataclass(order=True, slots=True)
class _Fetch:
    """The read of one command from an engine's ring in main memory."""

    requested: float
    engine: int
    number: int
    last_beat: float | None = field(default=None, compare=False)
    """When its last beat arrives. That is known once the fetch has been ordered among the loads' bursts."""


@dataclass
class _Queue:
    """One engine's on-chip queue of prefetched commands."""

    room: deque[float]
    """When each of its free entries became free."""
    fetches: deque[_Fetch] = field(default_factory=deque)
    unrequested: int = 0
    """How many of the expected commands have no fetch yet."""
    submitted: list[tuple[int, float]] = field(default_factory=list)
    """Pairs of a count and a time: the last `count` expected commands cannot be fetched before that time."""


class Reader:
    """The read channel, which loads share with the fetching of commands. A fetch goes before a load's next burst."""

    def __init__(self, costs: Timing, now: float) -> None:
        """At `now` the queues are empty."""
        self._channel = Channel(costs, latency_before=costs.target.memory_latency - 1)
        self._fetch_beats = costs.fetch_beats
        self._queues = [_Queue(deque([now] * costs.target.commands_prefetched)) for _ in Engine]
        self._numbers = count()
        self._unplaced: list[_Fetch] = []
        """A heap of the fetches that are not yet ordered on the channel. Loads run ahead of the other engines, so a
        load that is simulated later may still reach the channel before them."""
        self.cycles = 0.0
        """The cycles for which loads have kept the channel busy."""

    def expect(self, batches: Sequence[tuple[Sequence[int], float]]) -> None:
        """Announce the next batches: each one's number of commands for each engine, and when the driver submits it."""
        for engine, queue in enumerate(self._queues):
            totals = list(accumulate(counts[engine] for counts, _ in reversed(batches)))
            queue.submitted = list(zip(totals, (time for _, time in reversed(batches)), strict=True))
            queue.unrequested = totals[-1] - len(queue.fetches)
            while queue.unrequested > 0 and queue.room:
                self._request(engine)

    def fetched(self, engine: int) -> float:
        """When an engine's next command can start, at the earliest."""
        if not self._queues[engine].fetches:
            self._request(engine)
        fetch = self._queues[engine].fetches.popleft()
        while engine == Engine.LOAD and fetch.last_beat is None:
            self._place_fetch()
        last_beat = fetch.last_beat or self._channel.would_end(fetch.requested, self._fetch_beats)
        return last_beat + timing.TO_QUEUE

    def started(self, engine: int, time: float) -> None:
        """An engine starts a command, which frees an entry of its queue for the next fetch."""
        queue = self._queues[engine]
        queue.room.append(time)
        if queue.unrequested > 0:
            self._request(engine)

    def load(self, start: float, transfer: Transfer) -> tuple[float, float]:
        """Run a load. Returns when its last burst is requested, and when the load is complete."""
        channel, unplaced = self._channel, self._unplaced
        left = bursts = channel.count_bursts(transfer)
        idle_until = channel.would_end(start + 1, 0)
        while left:
            while unplaced and unplaced[0].requested <= channel.entry_time(start + 1):
                self._place_fetch()
            until = unplaced[0].requested if unplaced else math.inf
            left -= channel.move(start + 1, left, transfer.beats / bursts, until=until)
        self.cycles += channel.last_beat - idle_until
        return channel.requested, channel.last_beat + timing.TO_BANK

    def extrapolate(self, cycles: Sequence[float], commands: Sequence[float], busy: float) -> None:
        """Skip ahead: each engine runs `commands` more commands in `cycles`, and loads use the channel for `busy`."""
        for queue, shift, run in zip(self._queues, cycles, commands, strict=True):
            for fetch in queue.fetches:
                if fetch.last_beat is not None:
                    fetch.last_beat += shift
            queue.room = deque(time + shift for time in queue.room)
            queue.unrequested -= round(run)
        for fetch in self._unplaced:
            fetch.requested += cycles[fetch.engine]
        heapq.heapify(self._unplaced)
        self.cycles += busy
        self._channel.shift(cycles[Engine.LOAD])

    def _request(self, engine: int) -> None:
        queue = self._queues[engine]
        submitted = next((time for last, time in queue.submitted if queue.unrequested <= last), 0.0)
        requested = max(queue.room.popleft(), submitted) + timing.TO_FETCH
        queue.fetches.append(fetch := _Fetch(requested, engine, next(self._numbers)))
        queue.unrequested -= 1
        if fetch.requested < self._channel.requested:
            # A layer's first fetches overtake loads of the previous layer, which have already been simulated.
            fetch.last_beat = self._channel.would_have_ended(fetch.requested, self._fetch_beats)
        heapq.heappush(self._unplaced, fetch)

    def _place_fetch(self) -> None:
        fetch = heapq.heappop(self._unplaced)
        self._channel.move(fetch.requested, 1, self._fetch_beats)
        fetch.last_beat = fetch.last_beat or self._channel.last_beat
