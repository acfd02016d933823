"""Replace the npu's commands and its operations on DMA memory by calls of the driver in runtime/npu/npu.h."""

from collections.abc import Iterator

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.polynomial import value_of
from systolab.compiler.ir.query import bits, find, replace_op
from systolab.compiler.ir.symbols import call_runtime
from systolab.compiler.npu.dialect.commands import RECORDS, command_of
from systolab.compiler.npu.dialect.layers import AllocateOp, CopyInOp, CopyOutOp, FreeOp
from systolab.compiler.npu.lowering.program import pointer_to
from systolab.isa.calls import c_calls

_ON_MEMORY = [kind.OPERATION_NAME for kind in (AllocateOp, FreeOp, CopyInOp, CopyOutOp)]


def run(root: ir.Operation) -> None:
    for op in find(root, lambda name: name in RECORDS or name in _ON_MEMORY):
        with ir.InsertionPoint(op), op.location:
            for name, arguments in _calls_for(op):
                results = call_runtime(op, name, arguments, [result.type for result in op.results])
        replace_op(op, *results)


def _calls_for(op: ir.OpView) -> Iterator[tuple[str, list[ir.Value]]]:
    name = op.operation.name
    if name in RECORDS:
        for function, numbers in c_calls(command_of(op)):
            yield function, list(map(value_of, numbers))
    elif isinstance(op, CopyInOp | CopyOutOp):
        size = build.index(build.product([bits(op.buffer) // 8, *build.sizes(op.buffer)]))
        ends = [op.address, pointer_to(op.buffer)]
        yield name.removeprefix("standalone."), [*(ends if isinstance(op, CopyInOp) else reversed(ends)), size]
    else:
        yield name.removeprefix("standalone."), list(op.operands)
