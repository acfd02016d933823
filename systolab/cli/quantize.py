"""`systolab quantize`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import systolab
from systolab.cli import terminal

_SAMPLE = "An .npz with a value for each input, like those that the model will see; repeatable."


def quantize(
    model: Annotated[Path, Argument(metavar="MODEL.onnx", help="A float ONNX model.", show_default=False)],
    samples: Annotated[list[Path], Option("-i", "--input", metavar="SAMPLE.npz", help=_SAMPLE, show_default=False)],
    output: Annotated[
        Path, Option("-o", "--output", metavar="INT8.onnx", help="The file to write.", show_default=False)
    ],
) -> None:
    """Quantize a float model to int8 for the npu, and say how close it stays."""
    result = systolab.quantize(model, samples, output, progress=terminal.progress())
    terminal.warn_of_suffix(output, "an ONNX model", ".onnx")
    print(result)
