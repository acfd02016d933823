"""The TFLite frontend.

`reading` turns the flatbuffer into plain values. `operators` spell each operator in the graph of the ONNX frontend,
with TFLite Micro's integer arithmetic, and that frontend's rules and emitters do the rest.
"""

from pathlib import Path

from systolab.compiler.frontends.base import Imported, Request


def load(path: Path, request: Request) -> Imported:
    """Import a model as the function `main`. Call this inside `mlir_context()`."""
    from systolab.compiler.frontends.tflite.importer import import_model  # `onnx` and `tflite` are slow to load.

    return import_model(path, request)
