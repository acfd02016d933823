"""The quantization that a rule must give its result."""

from dataclasses import dataclass, replace

import numpy as np

from systolab.compiler.dialect.quantized import Clamp
from systolab.compiler.frontends.onnx.graph.folding import quantize
from systolab.signature import Array, DType


@dataclass(frozen=True)
class Goal:
    """The quantization that a result must have."""

    scale: float
    dtype: DType
    clamp: Clamp

    def quantize(self, floats: Array | float) -> Array:
        zero_point = np.array(self.clamp.zero_point, self.dtype)
        steps = quantize(np.asarray(floats), np.array(self.scale), zero_point)
        return np.asarray(np.clip(steps, self.clamp.low, self.clamp.high))

    def after_clipping(self, low: float, high: float) -> "Goal":
        most = int(self.quantize(high))
        return replace(self, clamp=replace(self.clamp, low=min(int(self.quantize(low)), most), high=most))
