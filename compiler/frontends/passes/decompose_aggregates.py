"""Break `linalg.softmax`, `pack` and `unpack`, which are not single loop nests, into operations that are."""

from pathlib import Path

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir, transform_interpreter
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import expect, find

_SCHEDULE = Path(__file__).with_suffix(".mlir")


def run(root: ir.Operation) -> None:
    ops = find(root, "linalg.softmax", "linalg.pack", "linalg.unpack")
    if not ops:
        return
    schedule = ir.Module.parse(_SCHEDULE.read_text()).operation
    for op in ops:
        name = op.operation.name
        refusal = error_at(op, f"'{name}' can be lowered only on tensors, and with tiles of constant size")
        if not op.results:
            raise refusal
        sequence = expect(symbols.lookup(schedule, name.partition(".")[2]), ir.OpView)
        try:
            transform_interpreter.apply_named_sequence(op, sequence, schedule)
        except ValueError:
            raise refusal from None
