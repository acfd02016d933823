"""Replace each `standalone.require` and `cf.assert` by a branch to the runtime's `systolab_refuse`."""

from collections.abc import Sequence
from itertools import count

from systolab.compiler.dialect.require import RequireOp
from systolab.compiler.ir import build, symbols
from systolab.compiler.ir.bindings import arith, cf, ir, scf
from systolab.compiler.ir.origin import describe
from systolab.compiler.ir.query import body, expect, find

_REFUSE = "systolab_refuse"
"""It takes a format and any number of arguments, so only the LLVM dialect can call it."""


def run(root: ir.Operation) -> None:
    ops = find(root, RequireOp, cf.AssertOp)
    if not ops:
        return
    if (namesake := symbols.lookup(root, _REFUSE)) is not None:
        symbols.rename(namesake, _REFUSE)
    _define(root, f'llvm.func @{_REFUSE}(!llvm.ptr, ...) attributes {{passthrough = ["cold", "noreturn"]}}')
    table = ir.SymbolTable(root)
    names = (name for number in count() if (name := f"message.{number}") not in table)

    for op, name in zip(ops, names, strict=False):
        _define(root, f"llvm.mlir.global private constant @{name}({ir.StringAttr.get(_format(op))})")
        condition, *numbers = op.operands
        with ir.InsertionPoint(op), op.location:
            branch = scf.IfOp(arith.xori(condition, build.scalar(condition.type, 1)))
            with ir.InsertionPoint(branch.then_block):
                _refuse(name, [arith.index_cast(build.integer(64), number) for number in numbers])
                scf.YieldOp([])
        op.erase()


def _format(op: ir.OpView) -> str:
    """For `printf`, to which no percent sign of the user's may mean anything."""
    place = f"{where}: " if (where := describe(op.location)) else ""
    if isinstance(op, cf.AssertOp):
        return f"{place}assertion failed: {op.msg.value_bytes.decode(errors='replace')}\0".replace("%", "%%")
    message = expect(op, RequireOp).message.value.replace("%", "%%").format(*["%lld"] * (len(op.operands) - 1))
    return f"{place.replace('%', '%%')}{message}\0"


def _define(module: ir.Operation, text: str) -> None:
    ir.InsertionPoint.at_block_begin(body(module)).insert(ir.Operation.parse(text))


def _refuse(message: str, numbers: Sequence[ir.Value]) -> None:
    address = {"global_name": ir.FlatSymbolRefAttr.get(message)}
    pointer = ir.Operation.create("llvm.mlir.addressof", [ir.Type.parse("!llvm.ptr")], attributes=address).result
    attributes = {
        "callee": ir.FlatSymbolRefAttr.get(_REFUSE),
        "var_callee_type": ir.TypeAttr.get(ir.Type.parse("!llvm.func<void (ptr, ...)>")),
        "operandSegmentSizes": ir.DenseI32ArrayAttr.get([1 + len(numbers), 0]),
        "op_bundle_sizes": ir.DenseI32ArrayAttr.get([]),
    }
    ir.Operation.create("llvm.call", [], [pointer, *numbers], attributes)
