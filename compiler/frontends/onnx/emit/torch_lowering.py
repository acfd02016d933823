"""Lowers one-node models to linalg with torch-mlir, in a child process, because some inputs make it abort."""

import faulthandler
import json
import os
import re
import signal
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

import onnx
from onnx import shape_inference, version_converter

from systolab.compiler.ir.bindings import import_late, ir, passmanager
from systolab.compiler.ir.query import find

_TO_TORCH = (
    # The stock pipeline spends 0.1 s on parsing its library of shape functions, which few operators need here.
    "func.func(convert-torch-onnx-to-torch, canonicalize, torch-decompose-complex-ops, canonicalize)",
    "torch-onnx-to-torch-backend-pipeline",
)
_TO_LINALG = (
    "torch-backend-to-linalg-on-tensors-backend-pipeline, func.func(tm-tensor-bufferize, tm-tensor-to-loops),"
    " canonicalize, symbol-dce"
)
_OLDEST_OPSET = 17
"""torch-mlir reads some operators of older opsets by their newer meaning."""
_DIALECTS = (
    "affine",
    "arith",
    "bufferization",
    "builtin.module",
    "cf",
    "func",
    "linalg",
    "math",
    "memref",
    "scf",
    "tensor",
)
_SECONDS_FOR_EACH = 60
_LONGEST_CAUSE = 200

_importer = import_late("extras.onnx_importer")


@dataclass(frozen=True)
class Failure:
    """Why torch-mlir failed to lower a model."""

    cause: str


def lower_models(models: Sequence[bytes]) -> list[str | Failure]:
    """For each model, the text of a module with one function."""
    results: list[str | Failure] = []
    while len(results) < len(models):
        results += _in_child(models[len(results) :])
    return results


def _in_child(models: Sequence[bytes]) -> list[str | Failure]:
    """The results up to and including that of the model on which the child dies, if it does."""
    with tempfile.TemporaryFile(buffering=0) as output:
        reading, writing = os.pipe()
        with warnings.catch_warnings():
            # Python warns of forking beside other threads. The child has its own context, and so shares no lock.
            warnings.simplefilter("ignore", DeprecationWarning)
            child = os.fork()
        if child == 0:
            os.close(reading)
            _serve(models, writing, output.fileno())
        os.close(writing)
        try:
            with os.fdopen(reading) as lines:
                replies = [json.loads(line) for line in lines if line.endswith("\n")]
        except BaseException:
            os.kill(child, signal.SIGKILL)
            raise
        finally:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        results: list[str | Failure] = [text or Failure(cause) for text, cause in replies]
        if len(results) < len(models):
            output.seek(0)
            results.append(_death(status, output.read().decode(errors="replace")))
        return results


def _death(status: int, output: str) -> Failure:
    if status == -signal.SIGALRM:
        return Failure(f"it took more than {_SECONDS_FOR_EACH} seconds")
    ending = (
        f"its process ended with status {status}" if status >= 0 else f"its process died ({signal.strsignal(-status)})"
    )
    # A failed assertion names its place and its function first, and what was asserted last.
    last_line = output.strip().rpartition("\n")[2][-_LONGEST_CAUSE:]
    return Failure(f"{ending}: {last_line}" if last_line else ending)


def _serve(models: Sequence[bytes], replies: int, output: int) -> NoReturn:
    """Each reply is a line of JSON, with a text or a cause. `output` holds what was printed for the current model."""
    status = 1
    try:
        faulthandler.disable()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        os.dup2(output, 1)
        os.dup2(output, 2)
        with ir.Context() as context, ir.Location.unknown(), os.fdopen(replies, "w") as lines:
            context.enable_multithreading(False)
            import_late("dialects.torch").register_dialect(context)
            managers = [passmanager.PassManager.parse(f"builtin.module({first}, {_TO_LINALG})") for first in _TO_TORCH]
            for model in models:
                os.ftruncate(output, os.lseek(output, 0, os.SEEK_SET))
                signal.alarm(_SECONDS_FOR_EACH)
                for manager in managers:
                    if isinstance(result := _lower(onnx.ModelProto.FromString(model), manager), str):
                        break
                reply = [result, None] if isinstance(result, str) else [None, result.cause]
                print(json.dumps(reply), file=lines, flush=True)
        status = 0
    except BaseException as error:
        os.write(output, f"\n{_cause(error)}".encode(errors="replace"))
    finally:
        os._exit(status)


def _lower(model: onnx.ModelProto, manager: passmanager.PassManager) -> str | Failure:
    try:
        if model.opset_import[0].version < _OLDEST_OPSET:
            model = version_converter.convert_version(model, _OLDEST_OPSET)
            model = shape_inference.infer_shapes(model, data_prop=True)
        module = ir.Module.create()
        graph = _importer.ModelInfo(model).main_graph
        _importer.NodeImporter.define_function(graph, module.operation).import_all()
        manager.run(module.operation)
    except Exception as error:  # The converter, the importer and the passes each raise their own kinds.
        return Failure(_cause(error))
    for op in find(module.operation, "bufferization.to_tensor"):
        op.attributes["restrict"] = ir.UnitAttr.get()  # Each is of a buffer that a scatter or a sort has just filled.
    for op in find(module.operation, lambda name: not name.startswith(_DIALECTS)):
        return Failure(f"it left '{op.operation.name}' unlowered")
    return str(module) if len(module.body.operations) == 1 else Failure("it made more than one function")


def _cause(error: BaseException) -> str:
    if isinstance(error, ir.MLIRError) and error.error_diagnostics:
        # What follows the colon is the whole operation, printed again.
        text = re.split(r": (?:%|\")", error.error_diagnostics[0].message)[0]
    else:
        text = f"{type(error).__name__}: {error}"
    return text.strip().partition("\n")[0][:_LONGEST_CAUSE]
