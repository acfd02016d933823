"""Erase each `standalone.require` whose condition has folded to true."""

from systolab.compiler.dialect.require import RequireOp
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array
from systolab.compiler.ir.query import find


def run(root: ir.Operation) -> None:
    for op in find(root, RequireOp.OPERATION_NAME):
        if constant_array(op.operands[0]):
            op.erase()
