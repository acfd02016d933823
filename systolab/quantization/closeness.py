"""Measures how close a quantized model is to the float one, at its outputs and layer by layer."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import onnx
from onnx import helper

from systolab.quantization.calibration import Range, table_results
from systolab.quantization.groups import Kind
from systolab.quantization.network import Network, label
from systolab.quantization.plan import Plan
from systolab.quantization.session import Runs, Session
from systolab.signature import Array


@dataclass(frozen=True)
class Closeness:
    """How a tensor of the quantized model compares with the float model's, over all the samples."""

    name: str
    cosine: float
    """The mean of the samples' cosines."""
    worst_cosine: float
    snr_db: float
    """The ratio of the float tensor's power to the error's. It is infinite if there is no error."""
    largest_error: float


class _Tally:
    def __init__(self) -> None:
        self._cosines: list[float] = []
        self._signal = self._noise = self._largest = 0.0

    def add(self, exact: Array, rounded: Array) -> None:
        if exact.shape != rounded.shape:  # Its size depends on the data, so its elements cannot be paired.
            self._cosines.append(0)
            self._noise = self._largest = math.inf
            return
        a, b = (np.nan_to_num(each.astype(np.float64).reshape(-1), posinf=0, neginf=0) for each in (exact, rounded))
        error, signal = a - b, float(a @ a)
        lengths = math.sqrt(signal * float(b @ b))
        self._cosines.append(float(a @ b) / lengths if lengths else float(not error.any()))
        self._signal += signal
        self._noise += float(error @ error)
        self._largest = max(self._largest, float(np.abs(error).max(initial=0)))

    def closeness(self, name: str) -> Closeness:
        ratio = self._signal / self._noise if self._noise else math.inf
        snr = 10 * math.log10(ratio) if ratio else -math.inf
        return Closeness(name, float(np.mean(self._cosines)), min(self._cosines), snr, self._largest)


def compare(pairs: Iterable[tuple[Mapping[str, Array], Mapping[str, Array]]]) -> list[Closeness]:
    """Each pair holds the float model's tensors and the quantized model's, for one sample."""
    tallies: dict[str, _Tally] = {}
    for exact, rounded in pairs:
        for name, value in rounded.items():
            if value.dtype.kind in "biuf":
                tallies.setdefault(name, _Tally()).add(exact[name], value)
    return [tally.closeness(name) for name, tally in tallies.items()]


def compare_layers(
    model: onnx.ModelProto, network: Network, plan: Plan, ranges: Mapping[str, Range], runs: Runs
) -> list[Closeness]:
    """What each layer loses alone, worst first: it gets the float model's operands, and rounds them and its result."""
    names = {group.results[0]: label(group.nodes[0]) for group in plan.groups if group.kind is not Kind.MOVE}
    cut, inputs = onnx.ModelProto(), [info.name for info in model.graph.input]
    cut.CopyFrom(model)
    # Each QuantizeLinear reads a new input, in place of the tensor that the quantized model computes.
    computed = {}
    for node in cut.graph.node:
        if node.op_type == "QuantizeLinear" and node.input[0] not in inputs:
            tensor = node.input[0] if node.input[0] in ranges else node.input[0].removesuffix("_QuantizeLinear_Input")
            computed[tensor], node.input[0] = node.input[0], _exact(tensor)
            cut.graph.input.append(helper.make_tensor_value_info(_exact(tensor), onnx.TensorProto.FLOAT, None))
    session = Session(cut, [computed[tensor] for tensor in names])
    tables = table_results(network, plan)

    def pair(exact: Mapping[str, Array]) -> tuple[Mapping[str, Array], Mapping[str, Array]]:
        results = session.run({**exact, **{_exact(tensor): exact[tensor] for tensor in computed}})
        # Clipping a table's operand shows in the table's result if it matters, so it counts only there.
        clipped = {name: exact[name].clip(ranges[name].low, ranges[name].high) for name in tables}
        return {**exact, **clipped}, {
            name: ranges[name].rounded(results[computed[name]].astype(np.float64)) for name in names
        }

    found = compare(map(pair, runs([*inputs, *computed])))
    return sorted((replace(each, name=names[each.name]) for each in found), key=lambda each: each.snr_db)


def _exact(tensor: str) -> str:
    return f"{tensor} in the float model"
