"""MLIR's bytecode reader trusts its input, and aborts on some damaged files. So a child process reads each first."""

import subprocess
import sys

from systolab.compiler.context import mlir_context
from systolab.compiler.frontends.mlir.dialects import load_hidden_dialects
from systolab.compiler.frontends.mlir.source import DEEPEST_NESTING
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.origin import describe, origin_of
from systolab.compiler.ir.query import Op, find
from systolab.errors import InputError

_TOO_DEEP = 3


def check(data: bytes, name: str) -> None:
    """Refuse bytecode that would crash the reader. Reading may still fail afterwards, but with a diagnostic."""
    status = subprocess.run(
        [sys.executable, "-P", "-m", __name__], input=data, capture_output=True, check=False
    ).returncode
    if status == _TOO_DEEP:
        raise InputError(f"{name}: error: regions are nested more than {DEEPEST_NESTING} deep")
    if status != 0:
        raise InputError(f"{name}: error: cannot read the bytecode: it is damaged")


def _try_reading(data: bytes) -> int:
    load_hidden_dialects(data)
    try:
        module = ir.Module.parse(data)
    except ir.MLIRError:
        return 0
    ops: list[Op] = [module.operation]
    for _ in range(DEEPEST_NESTING):
        ops = [inner for op in ops for region in op.regions for block in region for inner in block if inner.regions]
    if ops:
        return _TOO_DEEP
    # The bindings fail on a name that is not UTF-8.
    for op in find(module.operation, lambda _: True):
        describe(origin_of(op).place)
        if "sym_name" in op.attributes and isinstance(op.attributes["sym_name"], ir.StringAttr):
            str(op.attributes["sym_name"].value)
    return 0


if __name__ == "__main__":
    with mlir_context():
        sys.exit(_try_reading(sys.stdin.buffer.read()))
