"""In a function with many `linalg.matmul`, move each into a function, so that each shape is tiled and compiled once."""

from systolab.compiler.host.outlining import outline
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find


def run(root: ir.Operation, *, least: int = 4) -> None:
    outline(root, "matmul", lambda op: bool(op.results and find(op, "linalg.matmul")), least)
