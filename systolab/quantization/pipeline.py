"""The steps from a float model to a quantized one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from systolab.errors import InputError
from systolab.progress import Progress
from systolab.quantization.calibration import calibrate
from systolab.quantization.closeness import compare, compare_layers
from systolab.quantization.correction import corrected_biases
from systolab.quantization.folding import fold
from systolab.quantization.groups import find_groups
from systolab.quantization.loading import SampleSource, in_recent_opset, load_model, load_samples
from systolab.quantization.network import Network, label
from systolab.quantization.plan import Plan, make_plan
from systolab.quantization.result import Quantized
from systolab.quantization.session import Refused, Sample, Session, simplified
from systolab.quantization.smoothing import smooth
from systolab.quantization.writing import write_qdq
from systolab.report.units import printable
from systolab.signature import Array

_SAMPLES_FOR_LAYERS = 8
"""Ranking the layers needs every tensor twice, and a few samples settle the order."""


@dataclass(frozen=True)
class _Samples:
    placed: Sequence[tuple[str, Sample]]
    progress: Progress

    def run(self, model: onnx.ModelProto, tensors: Sequence[str]) -> Iterator[dict[str, Array]]:
        session = Session(model, tensors)
        for number, (place, sample) in enumerate(self.placed):
            self.progress.advance(printable(place), number / len(self.placed))
            try:
                yield session.run(sample)
            except Refused as error:
                raise InputError(
                    printable(f"{place}: error: ONNX Runtime cannot run the model on it: {error}")
                ) from None

    def run_finite(self, model: onnx.ModelProto, tensors: Sequence[str]) -> Iterator[dict[str, Array]]:
        for (place, _), values in zip(self.placed, self.run(model, tensors), strict=True):
            for name, value in values.items():
                if not np.isfinite(value).all():
                    raise InputError(printable(f"{place}: error: it makes '{name}' infinite or NaN, so no scale fits"))
            yield values


def quantize_file(path: Path, sources: Iterable[SampleSource], progress: Progress) -> Quantized:
    try:
        return _quantize(path, sources, progress)
    except Refused as error:
        raise InputError(printable(f"{path}: error: ONNX Runtime cannot run it: {error}")) from None


def _quantize(path: Path, sources: Iterable[SampleSource], progress: Progress) -> Quantized:
    with progress.step("running the float model"):
        model = load_model(path)
        samples = _Samples(load_samples(sources, model, path), progress)
        expected = list(samples.run(model, [info.name for info in model.graph.output]))
    with progress.step("folding constants into the layers"):
        network = Network(simplified(in_recent_opset(model, path)), samples.placed[0][1])
        fold(network)
        smooth(network, find_groups(network), lambda tensors: samples.run_finite(network.model(), tensors))
        plan = make_plan(network)
        if not plan.groups:
            raise InputError(f"{path}: error: it has no Conv, ConvTranspose, Gemm or MatMul in float32 to quantize")
        model = network.model()
    with progress.step("measuring ranges"):
        methods = calibrate(network, plan, lambda tensors: samples.run_finite(model, tensors))
        biases = corrected_biases(network, plan, lambda tensors: samples.run(model, tensors))
    with progress.step("comparing with the float model"):
        written = {method: write_qdq(network, plan, ranges, biases) for method, ranges in methods.items()}
        outputs = {
            method: compare(zip(expected, samples.run(qdq, network.outputs), strict=True))
            for method, qdq in written.items()
        }
        best = max(outputs, key=lambda method: sorted(output.snr_db for output in outputs[method]))
        few = _Samples(samples.placed[:_SAMPLES_FOR_LAYERS], progress)
        layers = compare_layers(written[best], network, plan, methods[best], lambda tensors: few.run(model, tensors))
    return Quantized(written[best], len(expected), best, outputs[best], layers, _left_in_floats(network, plan))


def _left_in_floats(network: Network, plan: Plan) -> list[tuple[str, str]]:
    on_bytes = {id(node) for group in plan.groups for node in group.nodes}
    changing = network.floats & network.varying
    return [(label(n), n.op_type) for n in network.nodes if id(n) not in on_bytes and n.output[0] in changing]
