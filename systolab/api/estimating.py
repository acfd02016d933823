"""`systolab.estimate`."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from systolab.accelerators import accelerator_for
from systolab.accelerators.base import Tuning
from systolab.accelerators.choice import Blocks, PluginSpec
from systolab.api.placing import Placement, check_choices, make_plan, uses_accelerators
from systolab.api.rtl import identify_rtl
from systolab.api.source import Examples, identify, request_for
from systolab.api.trial import Trial
from systolab.api.tuning import tuning_for
from systolab.compiler.compilation import import_program
from systolab.compiler.frontends.base import Imported
from systolab.compiler.stages import Stages
from systolab.compiler.user_pass import PassFile
from systolab.executable import OpCounters
from systolab.progress import SILENT, Progress
from systolab.report import Report
from systolab.report.schema import ESTIMATE
from systolab.report.tally import tally
from systolab.target import Target
from systolab.target.loading import TargetSpec, load_target

_UNTUNED = Tuning()


def estimate(
    source: object,
    target: TargetSpec = "tile",
    *,
    entry: str | None = None,
    settings: Mapping[str, object] = {},
    placement: Placement = "accelerator",
    places: Mapping[str, str] = {},
    example_inputs: Examples = (),
    sizes: Mapping[str, int] = {},
    schedule_dir: str | os.PathLike[str] | None = None,
    schedules: Mapping[str, str] = {},
    plugins: Sequence[PluginSpec] = (),
    pass_plugins: Sequence[PassFile] = (),
    byte_io: bool = False,
    progress: Progress = SILENT,
) -> Report:
    """Predict a run's cycles, and why the array would wait, with no simulator and no generated code.

    The arguments are those of `systolab.compile`. `example_inputs` also give an MLIR program's dynamic sizes, and
    any integers that steer its loops. A program whose work depends on other data raises `InputError`.
    """
    machine = load_target(target, settings)
    tuning = tuning_for(schedule_dir, schedules, pass_plugins, progress)
    estimator = Estimator.open(source, entry, sizes, example_inputs, progress, byte_io, plugins)
    return estimator.estimate(machine, placement, places, tuning, progress).report


@dataclass(frozen=True)
class Estimate:
    report: Report
    stages: Stages
    """Those of stage 00, which is as far as an estimate goes."""


@dataclass(frozen=True)
class Estimator:
    """A program that is imported once, and estimated for any number of targets."""

    name: str
    imported: Imported
    examples: Examples
    blocks: Blocks

    @staticmethod
    def open(
        source: object,
        entry: str | None,
        sizes: Mapping[str, int],
        examples: Examples,
        progress: Progress = SILENT,
        byte_io: bool = False,
        plugins: Sequence[PluginSpec] = (),
    ) -> "Estimator":
        source, name = identify(source)
        blocks = Blocks.of(plugins)
        with progress.step(f"importing {name}"):
            request = replace(request_for(entry, sizes, examples, byte_io), find_extensions=blocks.named)
            imported = import_program(source, request)
        for notice in imported.notices:
            progress.notice(notice)
        return Estimator(name, imported, examples, blocks)

    def estimate(
        self,
        target: Target,
        placement: Placement = "accelerator",
        places: Mapping[str, str] = {},
        tuning: Tuning = _UNTUNED,
        progress: Progress = SILENT,
    ) -> Estimate:
        started = time.perf_counter()
        check_choices(placement, places)
        for each in tuning.passes:
            if each.stage and not each.changes_estimate:
                progress.notice(f"an estimate ends with the stage 'placed', so it leaves out the pass {each.name}")
        accelerators = self.blocks.beside(target, self.imported) if uses_accelerators(placement, places) else ()
        trial = Trial(self.imported, target, accelerators, tuning, self.examples)
        with progress.step(f"predicting for {target.accelerator}"):
            plan = make_plan(trial, placement, places, SILENT)
            placed = trial.place(plan.pins)
            forecast = plan.forecast or trial.predict(placed)
        report = tally(
            replace(plan, forecast=forecast).annotated(placed.rows),
            {row: OpCounters(1, macs, {}) for row, macs in forecast.totals.macs.items()},
            target,
            signature=self.imported.signature,
            predicted=True,
            program=self.name,
            backend=ESTIMATE,
            rtl=identify_rtl([accelerator_for(target).device()]),
            wall_seconds={"estimate": round(time.perf_counter() - started, 4)},
        )
        return Estimate(report, Stages(placed.snapshots))
