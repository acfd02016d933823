"""Run each stream's function of commands through the driver, and replace it by the bytes that the driver wrote.

The operations that run the stream become calls of runtime/npu/stream.h. This pass needs a C compiler.
"""

from collections.abc import Sequence

import numpy as np

from systolab.compiler.ir import build, symbols
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import enclosing, expect, find, int_attribute, replace_op
from systolab.compiler.npu.dialect import streams
from systolab.compiler.npu.lowering.program import npu_target, pointer_to
from systolab.compiler.npu.streams.globals import add_global
from systolab.compiler.npu.streams.homes import bytes_in
from systolab.compiler.npu.streams.recorder import Recording, record
from systolab.isa.machine import Size
from systolab.target.base import Target


def run(root: ir.Operation, *, target: Target) -> None:
    if not (openings := find(root, streams.OpenOp)):
        return
    recordings = record([_commands_of(op, root) for op in openings], npu_target(target))
    for opening, recording in zip(openings, recordings, strict=True):
        function = expect(enclosing(opening, "func.func").opview, func.FuncOp)
        for op in find(function, lambda name: name.startswith("standalone.npu_stream_")):
            with ir.InsertionPoint(op), op.location:
                if isinstance(op, streams.OpenOp):
                    replace_op(op, _open(op, function, recording))
                else:
                    symbols.call_runtime(
                        op, op.operation.name.removeprefix("standalone."), _arguments(op, recording.marks)
                    )
                    op.erase()


def _commands_of(opening: streams.OpenOp, module: ir.Operation) -> func.FuncOp:
    function = symbols.lookup(module, opening.commands.value)
    if not isinstance(function, func.FuncOp) or function.is_external or function.type.inputs:
        raise error_at(opening, "`commands` must name a function that has a body and no arguments")
    return function


def _open(op: streams.OpenOp, function: func.FuncOp, recording: Recording) -> ir.Value:
    commands = add_global(function, "commands", np.frombuffer(recording.data, np.int8), Size.SLOT_BYTES)
    state = add_global(function, "state", recording.state_bytes, Size.SLOT_BYTES)
    arguments = [pointer_to(commands), pointer_to(state), *_span(op.weights), *_span(op.arena)]
    (start,) = symbols.call_runtime(op, "npu_stream_open", arguments, [ir.Type.parse("!llvm.ptr")])

    kind = ir.Type.parse("!llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>")
    descriptor = ir.Operation.create("llvm.mlir.poison", [kind]).result
    numbers = (build.scalar(build.integer(64), number) for number in (0, expect(bytes_in(op.arena), int), 1))
    for position, field in zip(([0], [1], [2], [3, 0], [4, 0]), (start, start, *numbers), strict=True):
        attributes = {"position": ir.DenseI64ArrayAttr.get(position)}
        descriptor = ir.Operation.create("llvm.insertvalue", [kind], [descriptor, field], attributes).result
    return ir.Operation.create("builtin.unrealized_conversion_cast", [op.view.type], [descriptor]).result


def _arguments(op: ir.OpView, marks: Sequence[int]) -> list[ir.Value]:
    if isinstance(op, streams.BindOp):
        return [*_span(op.buffer), build.cast(op.in_place, 32, unsigned=True)]
    if isinstance(op, streams.SubmitOp | streams.WaitOp):
        if not 0 <= op.part.value < len(marks):
            raise error_at(op, f"there is no part {op.part.value}: the stream has {len(marks)}")
        return [_word(marks[op.part.value])]
    return [] if isinstance(op, streams.CloseOp) else [_word(int_attribute(op, "base"))]


def _span(buffer: ir.Value) -> list[ir.Value]:
    return [pointer_to(buffer), _word(expect(bytes_in(buffer), int))]


def _word(number: int) -> ir.Value:
    return build.scalar(build.integer(32), number)
