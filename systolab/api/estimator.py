"""A program that is imported once, and estimated for any number of targets."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from systolab.accelerators import accelerator_for
from systolab.accelerators.base import Tuning
from systolab.accelerators.choice import Blocks, PluginSpec
from systolab.api.placing import Placement, check_choices, make_plan, uses_accelerators
from systolab.api.rtl import identify_rtl
from systolab.api.source import Examples, identify, request_for
from systolab.api.trial import Trial
from systolab.compiler.compilation import import_program
from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.stages import Stages
from systolab.executable import OpCounters
from systolab.progress import SILENT, Progress
from systolab.report import Report
from systolab.report.schema import ESTIMATE
from systolab.report.tally import tally
from systolab.target import Target

_UNTUNED = Tuning()


@dataclass(frozen=True)
class Estimate:
    report: Report
    stages: Stages
    """Those of stage 00, which is as far as an estimate goes."""


@dataclass(frozen=True)
class Estimator:
    name: str
    imported: Imported
    examples: Examples
    blocks: Blocks
    source: object
    request: Request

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
        return Estimator(name, imported, examples, blocks, source, request)

    def with_byte_io(self) -> "Estimator | None":
        """The same program with `--byte-io`, unless that changes nothing."""
        if self.request.byte_io or not (
            isinstance(self.source, Path) and self.source.suffix.lower() in (".onnx", ".tflite")
        ):
            return None
        request = replace(self.request, byte_io=True)
        imported = import_program(self.source, request)
        return (
            replace(self, imported=imported, request=request) if imported.signature != self.imported.signature else None
        )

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
