"""The MLIR context in which a program is compiled."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import systolab.compiler.npu.dialect  # noqa: F401  (The import adds the operations.)
from systolab.compiler.dialect import Standalone
from systolab.compiler.ir.bindings import import_late, ir

# The bindings register a Python dialect's classes process-wide, so only one thread may load or use it at a time.
_BINDINGS = threading.RLock()


def mlir_context() -> AbstractContextManager[ir.Context]:
    """Enter a fresh context that knows upstream's dialects, StableHLO, and `standalone`."""
    with entered(ir.Context()) as context:
        stablehlo = import_late("_mlir_libs._stablehlo")
        stablehlo.register_dialect(context)
        stablehlo.register_stablehlo_passes()
        Standalone.load()
    return entered(context)


@contextmanager
def entered(context: ir.Context) -> Iterator[ir.Context]:
    with _BINDINGS, context, ir.Location.unknown():
        yield context
