"""Chooses the frontend for a program."""

import sys
from pathlib import Path

from systolab.compiler.frontends import mlir, onnx, tflite
from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.frontends.mlir.source import read_file
from systolab.compiler.frontends.onnx.foreign import explain_foreign, is_tflite
from systolab.errors import InputError


def load(source: object, request: Request) -> Imported:
    """Import a file, MLIR in a string or in bytes, or a PyTorch module or exported program."""
    if isinstance(source, str):
        return mlir.load(source.encode(errors="replace"), "<string>", request)
    if isinstance(source, bytes):
        return mlir.load(source, "<bytes>", request)
    if isinstance(source, Path):
        if source.suffix.lower() == ".tflite" or is_tflite(source):
            return tflite.load(source, request)
        if source.suffix.lower() == ".onnx":
            return onnx.load(source, request)
        if explanation := explain_foreign(source):
            raise InputError(explanation)
        return mlir.load(read_file(source), str(source), request)
    # Whoever holds one of its objects has imported PyTorch already.
    if (torch := sys.modules.get("torch")) and isinstance(source, torch.nn.Module | torch.export.ExportedProgram):
        from systolab.compiler.frontends import pytorch

        return pytorch.load(source, request)
    kinds = "a path, MLIR as a string, a torch.nn.Module or a torch.export.ExportedProgram"
    raise InputError(f"cannot compile a {type(source).__name__}; give {kinds}")
