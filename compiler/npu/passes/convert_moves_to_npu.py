"""Turn slices, concatenations, pads, transposes and gathers around layers into addresses, or into layers that copy."""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find
from systolab.compiler.npu.dialect.layers import DownloadOp, LayerOp
from systolab.compiler.npu.moves.placing import place_moves


def run(root: ir.Operation) -> None:
    for block in dict.fromkeys(op.operation.block for op in find(root, LayerOp, DownloadOp)):
        place_moves(block)
