"""The area and clock of a target or a block."""

from collections.abc import Mapping

from systolab.accelerators import accelerator_for
from systolab.accelerators.choice import PluginSpec, block_for
from systolab.errors import InputError
from systolab.progress import SILENT, Progress
from systolab.synth.families import FamilyName
from systolab.synth.flow import implement
from systolab.synth.report import SynthesisReport
from systolab.target.loading import TargetSpec, load_target


def synthesize(
    target: TargetSpec | None = None,
    *,
    settings: Mapping[str, object] = {},
    ip: PluginSpec | None = None,
    family: FamilyName = "ecp5",
    pnr: bool = False,
    speed_grade: int = 6,
    progress: Progress = SILENT,
) -> SynthesisReport:
    """Count the resources of a target, by default `tile`, or of the block `ip`. With `pnr`, find its clock too."""
    if ip is None:
        machine = load_target(target or "tile", settings)
        accelerator, described = accelerator_for(machine), machine.model_dump()
    elif target is not None or settings:
        raise InputError("a block is synthesized alone, and has no settings: give --ip, or --target and --set")
    else:
        accelerator, described = block_for(ip), None
    report = implement(accelerator.core(), family, pnr=pnr, speed_grade=speed_grade, progress=progress)
    return report.model_copy(update={"target": described})
