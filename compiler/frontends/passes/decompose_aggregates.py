"""Break `linalg.softmax`, `pack` and `unpack`, which are no single loop nest, into operations that are."""

from pathlib import Path

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir, transform_interpreter
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find

_SCHEDULE = Path(__file__).with_suffix(".mlir")


def run(root: ir.Operation) -> None:
    ops = find(root, ("linalg.softmax", "linalg.pack", "linalg.unpack").__contains__)
    schedule = ir.Module.parse(_SCHEDULE.read_text()).operation if ops else None
    for op in ops:
        name = op.operation.name
        refusal = error_at(op, f"'{name}' can be lowered only on tensors, and with tiles of constant size")
        if not op.results:
            raise refusal
        try:
            transform_interpreter.apply_named_sequence(op, symbols.lookup(schedule, name.partition(".")[2]), schedule)
        except ValueError:
            raise refusal from None
