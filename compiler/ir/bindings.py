"""The MLIR bindings. No other module names their package, so another build of them can replace it."""

import importlib
import sys
from types import ModuleType

from torch_mlir import ir, passmanager
from torch_mlir._mlir_libs import _mlirDialectsLinalg as linalg_interfaces
from torch_mlir._mlir_libs import _mlirDialectsLLVM as llvm_translation
from torch_mlir.dialects import affine, arith, bufferization, cf, ext, func, math, memref, scf, tensor, vector
from torch_mlir.dialects.transform import interpreter as transform_interpreter

__all__ = [
    "affine",
    "arith",
    "bufferization",
    "cf",
    "ext",
    "func",
    "import_late",
    "ir",
    "linalg_interfaces",
    "llvm_translation",
    "math",
    "memref",
    "passmanager",
    "scf",
    "tensor",
    "transform_interpreter",
    "vector",
]

# The bindings try to import a dialect's module at every look at one of its operations, until that succeeds.
sys.modules.setdefault("torch_mlir.dialects.standalone", ModuleType("standalone"))


def import_late(name: str) -> ModuleType:
    """Import a part of the bindings that is slow to load or seldom needed, such as `extras.onnx_importer`."""
    return importlib.import_module(f"torch_mlir.{name}")
