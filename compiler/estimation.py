"""From an imported program to its forecast, by way of stage 00 alone."""

from collections.abc import Mapping, Sequence

from systolab.compiler import pipeline
from systolab.compiler.context import entered
from systolab.compiler.estimate.evaluation import signed
from systolab.compiler.estimate.facts import Fact, Shaped
from systolab.compiler.estimate.forecast import Forecast
from systolab.compiler.estimate.interpreter import Unpredictable, interpret
from systolab.compiler.estimate.predictor import Predictor
from systolab.compiler.frontends.base import Imported
from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.faults import guarded
from systolab.compiler.ir.query import body
from systolab.compiler.offload import Offload
from systolab.compiler.pass_manager import run_passes
from systolab.compiler.placement.report_rows import Row
from systolab.compiler.stages import Stages
from systolab.compiler.user_pass import UserPass
from systolab.signature import Array
from systolab.target.base import Target


def place(
    imported: Imported,
    target: Target,
    offloads: Sequence[Offload],
    unclaimed_reason: str | None = None,
    user_passes: Sequence[UserPass] = (),
) -> pipeline.Placed:
    """Run stage 00 without verifying after each pass: the import verified the program, and no code is generated."""
    with guarded("placing the program"), entered(imported.module.context):
        module = imported.module.operation.clone(ip=False).operation
        return pipeline.place(
            module, target, offloads, unclaimed_reason, imported.extensions, user_passes, verify=False
        )


def placed_in(stages: Stages, rows: tuple[Row, ...]) -> pipeline.Placed:
    """A program that has been compiled, as it was after stage 00."""
    return pipeline.Placed(stages.module(max(name for name in stages if name.endswith("_placed.mlir"))), rows, {})


def predict(
    imported: Imported,
    placed: pipeline.Placed,
    target: Target,
    predictors: Sequence[Predictor],
    inputs: Mapping[str, Array],
) -> Forecast:
    """Predict a run with the `inputs` that are known. This changes `placed`, which cannot be lowered afterwards."""
    for row in placed.rows:
        if row.accelerator and all(row.accelerator != predictor.accelerator for predictor in predictors):
            raise Unpredictable(
                f"{row.location or row.name}: error: {row.accelerator} has no cost model (`cycles` in its block.py),"
                f" so only a run can tell the cycles of this {row.name}"
            )
    with guarded("predicting the program"), entered(imported.module.context):
        run_passes(placed.module, *(each.reordering for each in predictors), verify=False)
        run_passes(placed.module, "lower-affine, scf-forall-to-for", verify=False)
        if target.host.is_simulated:  # A run charges a fused loop to its last operation, and so must this.
            run_passes(placed.module, "fuse-elementwise, canonicalize", verify=False)
        entry = symbols.lookup(placed.module, imported.signature.entry)
        assert entry is not None, "stage 00 keeps the entry's name"
        ports = zip(imported.signature.inputs, body(entry).arguments, strict=True)
        known = {port.name for port in imported.signature.inputs if port.name in inputs and not port.conversion}
        arguments = [_fact(inputs[port.name], value.type) if port.name in known else None for port, value in ports]
        return interpret(entry, arguments, placed.rows, predictors, target)


def _fact(array: Array, kind: ir.Type) -> Fact | None:
    is_integer = array.dtype.kind in "biu"
    if not isinstance(kind, ir.ShapedType):
        return signed(int(array), kind) if is_integer else None
    # A memref may be written before it is read.
    return Shaped(array.shape, array if is_integer and isinstance(kind, ir.RankedTensorType) else None)
