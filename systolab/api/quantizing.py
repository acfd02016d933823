"""`systolab.quantize`."""

import importlib.util
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from systolab import files
from systolab.errors import InputError, ToolError
from systolab.progress import SILENT, Progress

if TYPE_CHECKING:
    from systolab.quantization.loading import SampleSource
    from systolab.quantization.result import Quantized


def quantize(
    model: str | os.PathLike[str],
    samples: "Iterable[SampleSource]",
    output: str | os.PathLike[str] | None = None,
    *,
    progress: Progress = SILENT,
) -> "Quantized":
    """Quantize a float ONNX model to int8, in the QDQ form, and save it at `output` if that is given.

    Each sample is an `.npz` file, a dict of arrays by the inputs' names, or the array for a model's only input.
    Print the result to see how close it is to the float model.
    """
    if importlib.util.find_spec("onnxruntime") is None:
        raise ToolError("quantizing needs ONNX Runtime: pip install 'systolab[quantize]'")
    from systolab.quantization.pipeline import quantize_file

    if not isinstance(model, str | os.PathLike):
        raise InputError(f"the model must be the path of an ONNX file, not a {type(model).__name__}")
    sources = [samples] if isinstance(samples, str | os.PathLike | Mapping | np.ndarray) else list(samples)
    read = [Path(source) for source in (model, *sources) if isinstance(source, str | os.PathLike)]
    files.check_outputs([None if output is None else Path(output)], read)
    result = quantize_file(Path(model), sources, progress)
    if output is not None:
        result.save(output)
    return result
