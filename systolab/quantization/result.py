"""What `systolab quantize` gives, and its text."""

import html
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import onnx

from systolab import files
from systolab.quantization.closeness import Closeness
from systolab.report.units import printable

_WORST_LAYERS = 8
_DOUBTFUL_COSINE = 0.95


@dataclass(frozen=True)
class Quantized:
    model: onnx.ModelProto = field(repr=False)
    samples: int
    calibration: str
    """`"full"` or `"clipped"`: the choice of ranges that came closer to the float model."""
    outputs: Sequence[Closeness]
    layers: Sequence[Closeness] = field(repr=False)
    """What each layer loses when it alone is quantized, worst first."""
    left_in_floats: Sequence[tuple[str, str]] = field(repr=False)
    """The name and the operator of each node that still computes on floats."""

    def save(self, path: str | os.PathLike[str]) -> None:
        files.write(Path(path), self.model.SerializeToString())

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(str(self))}</pre>"

    def _lines(self) -> Iterator[str]:
        yield f"Closeness to the float model, on {self.samples} sample{'s' * (self.samples > 1)}:"
        yield from _table("output", self.outputs)
        yield "The layers that lose most, each when it alone is quantized:"
        yield from _table("layer", self.layers[:_WORST_LAYERS])
        yield f"ranges: {self.calibration}"
        if kinds := Counter(kind for _, kind in self.left_in_floats):
            yield printable("left in floats: " + ", ".join(f"{count} {kind}" for kind, count in kinds.most_common()))
        for output in self.outputs:
            if output.cosine < _DOUBTFUL_COSINE:
                yield f"warning: '{printable(output.name)}' is far from the float model's; check the model's accuracy"


def _table(heading: str, rows: Sequence[Closeness]) -> Iterator[str]:
    names = [printable(row.name) for row in rows]
    width = max(map(len, [heading, *names]))
    yield f"  {heading:<{width}}  mean cosine  worst cosine  signal/noise  largest error"
    for name, row in zip(names, rows, strict=True):
        figures = f"{row.cosine:11.4f}  {row.worst_cosine:12.4f}  {row.snr_db:9.1f} dB  {row.largest_error:13.4g}"
        yield f"  {name:<{width}}  {figures}"
    yield ""
