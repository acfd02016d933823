"""Chooses the range that each tensor's 256 levels cover."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from systolab.quantization.groups import Kind
from systolab.quantization.network import Network
from systolab.quantization.plan import Plan, Scale
from systolab.quantization.session import Floats, Runs
from systolab.signature import Array

_STEPS = 255
_BINS = 2048
_CLIPPINGS = np.linspace(1, 0.02, 50)
"""The shares of each end of a range that are tried."""


@dataclass(frozen=True)
class Range:
    low: float
    high: float

    @property
    def step(self) -> float:
        return (self.high - self.low) / _STEPS or 1.0

    def rounded(self, values: Floats) -> Floats:
        first = np.rint(self.low / self.step)
        levels: Floats = np.clip(np.rint(values / self.step), first, first + _STEPS)
        return levels * self.step


class _Histogram:
    """A tensor's values. If only a table reads the tensor, also the sum of the table's results for each bin."""

    def __init__(self, whole: Range) -> None:
        self.whole = whole
        self._counts, self._results = np.zeros(_BINS), np.zeros(_BINS)
        self._sums = np.zeros(_BINS)

    def add(self, values: Array, results: Array | None) -> None:
        flat = values.astype(np.float32, copy=False).reshape(-1)
        bins = ((flat - self.whole.low) * (_BINS / _STEPS / self.whole.step)).astype(np.intp).clip(0, _BINS - 1)
        self._counts += np.bincount(bins, minlength=_BINS)
        self._sums += np.bincount(bins, flat, _BINS)
        if results is not None:
            self._results += np.bincount(bins, results.astype(np.float32, copy=False).reshape(-1), _BINS)

    def least_error(self) -> Range:
        """The range with the least squared error, in the table's results if there are any."""
        filled = self._counts > 0
        counts = self._counts[filled]
        values = self._sums[filled] / counts
        results = self._results[filled] / counts if self._results.any() else values
        if len(values) < 2:
            return self.whole
        slopes = np.gradient(results, values)

        def error(candidate: Range) -> float:
            clipped = values.clip(candidate.low, candidate.high)
            # Zero is a level, so the zeros that a ReLU or a mask leaves are not rounded.
            rounding = np.where(clipped == values, np.minimum(candidate.step**2 / 12, values**2), 0) * slopes**2
            return float(counts @ (rounding + (np.interp(clipped, values, results) - results) ** 2))

        best = self.whole
        for _ in range(2):
            best = min((Range(self.whole.low * share, best.high) for share in _CLIPPINGS), key=error)
            best = min((Range(best.low, self.whole.high * share) for share in _CLIPPINGS), key=error)
        return best


def calibrate(network: Network, plan: Plan, runs: Runs) -> dict[str, dict[str, Range]]:
    """Each tensor's range, for each method of choosing them."""
    sources = [name for scale in plan.scales for name in scale.sources]
    measured = [name for name in sources if name not in network.constants]
    constants = {name: network.constants[name] for name in sources if name in network.constants}
    tables = table_results(network, plan)

    ends = dict.fromkeys(sources, (0.0, 0.0))
    for values in chain([constants], runs(measured)):
        for name, value in values.items():
            floats = value.astype(np.float32, copy=False)
            ends[name] = float(floats.min(initial=ends[name][0])), float(floats.max(initial=ends[name][1]))

    histograms: dict[str, _Histogram] = {}
    for scale in plan.scales:
        whole = Range(min(ends[name][0] for name in scale.sources), max(ends[name][1] for name in scale.sources))
        histograms |= dict.fromkeys(scale.sources, _Histogram(whole))
    for values in runs([*measured, *tables.values()]):
        for name in histograms.keys() & values.keys():
            histograms[name].add(values[name], values.get(tables.get(name, "")))

    full, clipped = dict[str, Range](), dict[str, Range]()
    for scale in plan.scales:
        histogram = histograms[scale.sources[0]]
        required = _required(network, scale, histogram.whole)
        best = required or histogram.least_error()
        full |= dict.fromkeys(scale.tensors, required or (best if scale.sources[0] in tables else histogram.whole))
        clipped |= dict.fromkeys(scale.tensors, best)
    return {"full": full, "clipped": clipped}


def table_results(network: Network, plan: Plan) -> dict[str, str]:
    """The tensors that only a table reads and that share no scale, each with that table's result."""
    alone = {scale.tensors[0] for scale in plan.scales if len(scale.tensors) == 1} - set(network.outputs)
    return {
        source: group.results[0]
        for group in plan.groups
        if group.kind is Kind.TABLE and (source := group.inputs[0]) in alone
        if set(map(id, network.readers[source])) <= set(map(id, group.nodes))
    }


def _required(network: Network, scale: Scale, whole: Range) -> Range | None:
    """An output's extremes are often the answer, and a constant's may be its most used rows, so neither is clipped."""
    if any(name in network.constants for name in scale.sources):
        return whole
    if set(scale.tensors).isdisjoint(network.outputs):
        return None
    return Range(0, 1) if all(network.made_by(name, "Softmax", "Sigmoid") for name in scale.sources) else whole
