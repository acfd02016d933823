"""Code that is compiled from a program's source, as opposed to read from a saved folder."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from systolab.accelerators.base import Tuning
from systolab.accelerators.choice import Blocks
from systolab.api.advising import advise
from systolab.api.code import Code, Driver
from systolab.api.estimator import Estimator
from systolab.api.placing import Placement, make_plan, uses_accelerators
from systolab.api.source import Examples
from systolab.api.trial import Trial
from systolab.compiler.compilation import ObjectCode, compile_program, import_program
from systolab.compiler.frontends.base import Imported, Request
from systolab.executable.backends.base import CodeVersion
from systolab.progress import Progress
from systolab.report.schema import Advice
from systolab.signature import Array
from systolab.target import Target


@dataclass(frozen=True)
class Options:
    """The arguments of `systolab.compile`, checked and loaded."""

    request: Request
    target: Target
    plugins: Blocks
    placement: Placement
    places: Mapping[str, str]
    tuning: Tuning
    examples: Examples
    driver: Driver | None
    progress: Progress


@dataclass(frozen=True)
class ImportedCode(Code):
    source: object
    imported: Imported
    options: Options

    def on_native_host(self) -> Code:
        target = self.target.on_native_host()
        return replace(self, target=target, options=replace(self.options, target=target))

    def with_layers(self) -> Code:
        request = replace(self.options.request, expose_layers=True)
        return import_code(self.source, self.name, replace(self.options, request=request))

    def advice(self, inputs: Mapping[str, Array], progress: Progress) -> Advice | None:
        options = self.options
        request = replace(options.request, find_extensions=options.plugins.named)
        estimator = Estimator(
            self.name, self.imported, inputs or options.examples, options.plugins, self.source, request
        )
        return advise(estimator, self.target, options.placement, options.places, options.tuning, progress)

    def _produce(self, version: CodeVersion) -> ObjectCode:
        options, target = self.options, self.target_of(version)
        if version == "reference":
            with options.progress.step("compiling for the cpu backend"):
                return compile_program(self.imported, target, [], "the cpu backend has no accelerator")
        with options.progress.step(f"compiling for {self.target.accelerator}"):
            trial = Trial(self.imported, self.target, self.accelerators_of(version), options.tuning, options.examples)
            plan = make_plan(trial, options.placement, options.places, options.progress)
            offloads, passes = trial.offloads(plan.pins), options.tuning.passes
            compiled = compile_program(self.imported, target, offloads, trial.unclaimed_reason, passes)
            is_timed = plan.forecast is not None or self.target.host.is_simulated
            return replace(compiled, rows=plan.annotated(compiled.rows if is_timed else trial.with_times(compiled)))


def import_code(source: object, name: str, options: Options) -> ImportedCode:
    """Read the program and choose its accelerators. Nothing is compiled yet."""
    with options.progress.step(f"importing {name}"):
        imported = import_program(source, replace(options.request, find_extensions=options.plugins.named))
    offloads = uses_accelerators(options.placement, options.places)
    accelerators = options.plugins.beside(options.target, imported) if offloads else ()
    return ImportedCode(
        name, imported.signature, options.target, accelerators, options.driver, source, imported, options
    )
