"""Replace each `standalone.npu_layer` by the loops of its schedule, around loads, computes and stores."""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.query import find
from systolab.compiler.npu.dialect.layers import LayerOp
from systolab.compiler.npu.lowering.emitter import Emitter
from systolab.compiler.npu.lowering.program import npu_target
from systolab.compiler.npu.scheduling import nest
from systolab.compiler.npu.scheduling.tiling import tile
from systolab.target.base import Target


def run(root: ir.Operation, *, target: Target) -> None:
    for op in find(root, LayerOp):
        layer = op.layer()
        schedule = op.schedule(layer)
        if schedule is None:
            raise error_at(op, "the layer has no schedule; run --choose-npu-schedules first")
        tiling = tile(layer, schedule, npu_target(target))
        if fault := next(tiling.faults(), None):
            raise error_at(op, f"the layer's schedule does not suit this target: {fault}")
        with working_on(op), ir.InsertionPoint(op), op.location:
            nest.run(tiling, Emitter())
        op.erase()
