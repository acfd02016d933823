"""The frontend for PyTorch, through `torch.export` and torch-mlir. It reads no file, so nothing is unpickled."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.frontends.mlir import dialects, linking
from systolab.compiler.frontends.mlir.entry import choose_entry, signature_of
from systolab.compiler.ir.bindings import import_late, ir
from systolab.compiler.ir.diagnostics import CompileError, error_at
from systolab.compiler.ir.origin import Origin, origin_of
from systolab.compiler.ir.query import find, string_attribute
from systolab.compiler.pass_manager import run_passes
from systolab.errors import InputError
from systolab.signature import Port, Signature, dtype_named

_ENTRY = "forward"
_TO_LINALG = (
    "func.func(torch-match-quantized-custom-ops), torchdynamo-export-to-torch-backend-pipeline",
    "torch-backend-to-linalg-on-tensors-backend-pipeline",
)


def load(source: Any, request: Request) -> Imported:
    """Import an `ExportedProgram`, or a module as `request.example_inputs` trace it."""
    program = _export(source, request) if isinstance(source, torch.nn.Module) else source
    import_late("dialects.torch").register_dialect(ir.Context.current)
    with _refusing("cannot import the PyTorch program"):
        program = program.run_decompositions(import_late("extras.fx_decomp_util").get_decomposition_table())
        if mutated := program.graph_signature.buffers_to_mutate | program.graph_signature.user_inputs_to_mutate:
            raise ValueError(f"it changes {', '.join(mutated.values())} in place; call .eval(), or return a new tensor")
        importer = import_late("extras.fx_importer").FxImporter(context=ir.Context.current)
        importer.import_frozen_program(program, func_name=_ENTRY)

    module = importer.module
    for op in find(module.operation, lambda name: name.startswith("torch.")):
        name = string_attribute(op, "name") if op.operation.name == "torch.operator" else op.operation.name
        op.operation.location = Origin(".".join(name.split(".")[1:3]), _users_line(op.location)).location()
    entry = choose_entry(module, _ENTRY, _ENTRY)
    unsigned = [[",ui" in str(kind) for kind in kinds] for kinds in (entry.type.inputs, entry.type.results)]
    _lower(module)
    entry = choose_entry(module, _ENTRY, _ENTRY)
    signless = signature_of(entry)
    inputs, results = (
        tuple(map(_port, ports, flags))
        for ports, flags in zip((signless.inputs, signless.results), unsigned, strict=True)
    )
    linking.keep_only(module, entry)
    dialects.lower(module)
    return Imported(module, Signature(_ENTRY, inputs, results))


def _export(module: Any, request: Request) -> Any:
    if not request.example_inputs:
        raise InputError("a PyTorch module needs example_inputs, in order, to be traced with")
    with _refusing(f"torch.export cannot trace the {type(module).__name__}"):
        return torch.export.export(module, tuple(map(_tensor, request.example_inputs)))


def _tensor(example: object) -> Any:
    """A copy, as `torch.export` takes one tensor given twice for one argument."""
    if isinstance(example, torch.Tensor):
        return example.detach().clone(memory_format=torch.contiguous_format)
    array = np.asarray(example)
    if array.dtype == dtype_named("bfloat16"):
        return torch.tensor(array.astype(np.float32)).bfloat16()
    return torch.from_numpy(array.astype(array.dtype.newbyteorder("="), order="C"))


@contextmanager
def _refusing(what: str) -> Iterator[None]:
    """Tracing runs the user's code, and the importer asserts what it supports, so any exception may be the input's."""
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    except Exception as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"{what}: {cause}") from error


def _lower(module: ir.Module) -> None:
    for op in find(module.operation, "torch.operator"):
        raise error_at(op, f"torch-mlir cannot lower '{origin_of(op).name}'")
    try:
        run_passes(module.operation, *_TO_LINALG)
    except CompileError as error:
        raise CompileError(error.diagnostics[:1]) from None
    for op in find(module.operation, lambda name: name.startswith("tm_tensor.")):
        raise error_at(op, f"'{origin_of(op).name}' has no lowering to the host's processor")


def _users_line(location: ir.Location) -> ir.Location:
    """The innermost frame of a call stack that is not PyTorch's own."""
    frames = []
    while isinstance(location, ir.CallSiteLoc):
        frames.append(location.callee)
        location = location.caller
    frames.append(location)
    home = Path(torch.__file__).parent
    in_files = (frame for frame in frames if isinstance(frame, ir.FileLineColLoc))
    frame = next((frame for frame in in_files if not Path(frame.filename).is_relative_to(home)), None)
    return frames[0] if frame is None else ir.Location.file(frame.filename, frame.start_line, 1)


def _port(port: Port, unsigned: bool) -> Port:
    return Port(port.name, np.dtype(f"u{port.dtype.itemsize}"), port.shape, port.kind) if unsigned else port
