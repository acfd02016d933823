"""Keep tensors in DMA memory between layers, and copy each of the others once.

An upload moves up to where its tensor is made, and a download down to its first use, so the queues drain as seldom
as they can. The report lists every copy but those of constants, and one for each of the program's inputs and outputs.
"""

from collections.abc import Callable, Iterable

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import arith, bufferization, func, ir
from systolab.compiler.ir.ordering import block_of, uses_in_order
from systolab.compiler.ir.origin import origin_of
from systolab.compiler.ir.query import body, enclosing, find, parent, producer, replace_op, users
from systolab.compiler.npu.dialect.layers import DownloadOp, UploadOp
from systolab.compiler.npu.lowering.epilogue import RESHAPES, source_of
from systolab.compiler.placement import report_rows


def run(root: ir.Operation) -> None:
    uploads = _merge_uploads(root)
    downloads = [op for op in find(root, DownloadOp) if _sink(op)]

    unspent = _Allowance(root)
    for op in uploads:
        if producer(op.tensor, arith.ConstantOp) or unspent.take(op, _inputs_behind):
            report_rows.mark_claimed(op)
        else:
            op.operation.location = origin_of(op).host_work("copy to DMA memory", "the host made this operand")
        if (view := producer(op.tensor, bufferization.ToTensorOp)) and _is_strided(view.operands[0]):
            with (
                ir.InsertionPoint(op),
                origin_of(op).host_work("gather", "a copy to DMA memory takes adjacent elements"),
            ):
                report_rows.list_host_work()
    for download in downloads:
        if unspent.take(download, _outputs_ahead):
            report_rows.mark_claimed(download)
        else:
            download.operation.location = origin_of(download).host_work(
                "copy from DMA memory", "the host needs this result"
            )
        for user in users(download.tensor):
            if user.operation.name == "bufferization.materialize_in_destination" and _is_strided(user.operands[1]):
                with (
                    ir.InsertionPoint(user),
                    origin_of(download).host_work("scatter", "a copy from DMA memory gives adjacent elements"),
                ):
                    report_rows.list_host_work()


def _merge_uploads(root: ir.Operation) -> list[UploadOp]:
    uploads: dict[ir.Value, UploadOp] = {}
    for op in find(root, UploadOp):
        source = source_of(op.tensor)
        earlier = uploads.get(source) or producer(source, DownloadOp)
        if earlier:
            replace_op(op, earlier.address)
            continue
        op.operands[0], uploads[source] = source, op
        if constant := producer(source, arith.ConstantOp):
            # Memory that no command has used yet can be written without draining the queues.
            constant.move_before(body(enclosing(op, "func.func")).operations[0])
        if definition := producer(source):
            op.move_after(definition)
        else:
            op.move_before(block_of(source).operations[0])
    return list(uploads.values())


def _sink(op: DownloadOp) -> bool:
    """Move a download to its first use, or erase it if it has none."""
    _erase_dead_reshapes(op.tensor)
    uses = uses_in_order(op.tensor)
    if uses == []:
        op.erase()
        return False
    if uses:
        op.move_before(uses[0])
    return True


def _erase_dead_reshapes(value: ir.Value) -> None:
    for user in users(value):
        if user.operation.name in RESHAPES:
            _erase_dead_reshapes(user.result)
            if not users(user.result):
                user.erase()


_Port = tuple[ir.Value, int]
"""An input or an output of the program. An input is an argument paired with -1. An output is a value that is returned
or written in place, paired with its position."""


class _Allowance:
    """Each input and output may be copied once without a row in the report, even if the host converts it first."""

    def __init__(self, root: ir.Operation) -> None:
        entries = [
            function for function in find(root, func.FuncOp) if symbols.is_public(function) and not function.is_external
        ]
        self._blocks = [body(function) for function in entries]
        self._spent: set[_Port] = set()

    def take(self, copy: UploadOp | DownloadOp, ports: Callable[[ir.Value], Iterable[_Port]]) -> bool:
        runs_once = copy.operation.block in self._blocks
        port = next((port for port in ports(copy.tensor) if port not in self._spent), None) if runs_once else None
        self._spent |= {port} if port else set()
        return port is not None


def _inputs_behind(value: ir.Value) -> list[_Port]:
    """The arguments from which the host alone makes `value`."""
    found, pending, seen = [], [value], {value}
    while pending:
        value = pending.pop()
        op = producer(value)
        if isinstance(op, DownloadOp):
            return []
        found += [] if op else [(value, -1)]
        fresh = [
            operand
            for operand in (op.operands if op else ())
            if operand not in seen and isinstance(operand.type, ir.ShapedType)
        ]
        pending += fresh
        seen.update(fresh)
    return found


def _outputs_ahead(value: ir.Value) -> list[_Port]:
    """The results that the host makes from `value`, unless the npu also gets something made from it."""
    found, pending, seen = [], [value], {value}
    while pending:
        for use in pending.pop().uses:
            op = use.owner.operation
            if op.name == UploadOp.OPERATION_NAME:
                return []
            if op.name == "func.return":
                found.append((op.operands[use.operand_number], use.operand_number))
            elif op.name == "bufferization.materialize_in_destination" and not op.results:
                found.append((op.operands[1], 0))
            results = parent(op).results if op.name.endswith(".yield") else op.results
            pending += [result for result in results if result not in seen]
            seen.update(results)
    return found


def _is_strided(buffer: ir.Value) -> bool:
    return isinstance(buffer.type, ir.MemRefType) and isinstance(buffer.type.layout, ir.StridedLayoutAttr)
