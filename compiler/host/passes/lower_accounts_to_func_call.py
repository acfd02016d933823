"""Replace each `standalone.account` by a call of the C function `systolab_account`."""

from systolab.compiler.dialect.account import AccountOp
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find
from systolab.compiler.ir.symbols import call_runtime


def run(root: ir.Operation) -> None:
    for op in find(root, AccountOp):
        with ir.InsertionPoint(op), op.location:
            call_runtime(op, "systolab_account", [build.index(op.row.value), op.macs])
        op.erase()
