"""Runs a model in ONNX Runtime, and returns any of its tensors."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import onnx
import onnxruntime

from systolab.signature import Array
from systolab.toolchain.scratch import ScratchFolder

Floats = np.ndarray[tuple[int, ...], np.dtype[np.float64]]
Sample = Mapping[str, Array]
"""One value for each of a model's inputs."""
Runs = Callable[[list[str]], Iterator[Mapping[str, Array]]]
"""Runs the float model on each sample, and gives the values of the named tensors."""

_PROVIDERS = ["CPUExecutionProvider"]
_UNWANTED_REWRITES = ["MatMulAddFusion", "ConstantSharing", "TransposeOptimizer", "GeluFusionL1"]


class Refused(Exception):
    """ONNX Runtime could not load or run a model."""


class Session:
    """Computes each node as ONNX defines it. Fused integer kernels would make the results depend on the processor."""

    def __init__(self, model: onnx.ModelProto, tensors: Sequence[str]) -> None:
        self._tensors = list(dict.fromkeys(tensors))
        self._inputs = {info.name for info in model.graph.input}
        outputs = model.graph.output
        count, present = len(outputs), {info.name for info in outputs}
        outputs.extend(onnx.ValueInfoProto(name=name) for name in self._tensors if name not in present)
        try:
            self._session = _open(model, "ORT_DISABLE_ALL")
        finally:
            del outputs[count:]

    def run(self, sample: Sample) -> dict[str, Array]:
        """The tensors' values. Sequences and maps are left out."""
        with _refusals():
            values = self._session.run(self._tensors, {name: sample[name] for name in self._inputs & set(sample)})
        pairs = zip(self._tensors, values, strict=True)
        return {name: value for name, value in pairs if isinstance(value, np.ndarray)}


def simplified(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model after ONNX Runtime's basic rewrites, which fold constants and keep to the standard's operators."""
    scratch = ScratchFolder()
    path = scratch.path / "simplified.onnx"
    _open(model, "ORT_ENABLE_BASIC", str(path))
    return onnx.load(path)


def _open(model: onnx.ModelProto, level: str, save_to: str = "") -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 4, save_to
    options.graph_optimization_level = getattr(onnxruntime.GraphOptimizationLevel, level)
    options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with _refusals():
        return onnxruntime.InferenceSession(
            model.SerializeToString(), options, _PROVIDERS, disabled_optimizers=_UNWANTED_REWRITES, enable_fallback=0
        )


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise Refused(str(error).strip()) from None
