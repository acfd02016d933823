"""Read `standalone.systolic_matmul` as the `linalg.matmul` that it is, and drop an earlier compilation's accounts.

A program that names the operation itself, or `tile`'s dump of a stage up to 05, then runs on every target and backend.
"""

from systolab.compiler.dialect.account import AccountOp
from systolab.compiler.dialect.systolic_matmul import SystolicMatmulOp
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find


def run(root: ir.Operation) -> None:
    for op in find(root, lambda name: name.startswith("standalone.npu_")):
        raise error_at(op, "this was compiled for the npu already; run its source, or continue with standalone-opt")
    for op in find(root, SystolicMatmulOp):
        with ir.InsertionPoint(op), op.location:
            build.named("linalg.matmul", [op.a, op.b], op.c)
        op.erase()
    for op in find(root, AccountOp):
        op.erase()
