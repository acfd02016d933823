"""`systolab.compile` and `systolab.load`."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import get_args

from systolab.accelerators.base import Accelerator, Tuning
from systolab.accelerators.choice import Blocks, PluginSpec
from systolab.api import folder
from systolab.api.code import Code, Driver
from systolab.api.placing import Placement, check_choices, make_plan, uses_accelerators
from systolab.api.program import Program, checked_choice
from systolab.api.source import Examples, identify, request_for
from systolab.api.trial import Trial
from systolab.compiler.compilation import ObjectCode, compile_program, import_program
from systolab.compiler.frontends.base import Request
from systolab.device import Backend
from systolab.progress import SILENT, Progress
from systolab.target.loading import TargetSpec, load_target


def compile(
    source: object,
    target: TargetSpec = "tile",
    *,
    backend: Backend = "verilator",
    entry: str | None = None,
    settings: Mapping[str, object] = {},
    placement: Placement = "accelerator",
    places: Mapping[str, str] = {},
    example_inputs: Examples = (),
    sizes: Mapping[str, int] = {},
    schedule_dir: str | os.PathLike[str] | None = None,
    schedules: Mapping[str, str] = {},
    driver: str | os.PathLike[str] | None = None,
    plugins: Sequence[PluginSpec] = (),
    progress: Progress = SILENT,
) -> Program:
    """Compile a program, to be called with NumPy arrays any number of times.

    Args:
        source: The path of an MLIR or ONNX file, MLIR as a string, or a PyTorch module or exported program.
        target: `"tile"`, `"npu"` or a TOML file.
        backend: What runs the accelerator's share, unless a run says otherwise.
        entry: The function to run, where there are several.
        settings: Changes to the target, such as `{"dim": 8}`.
        placement: `"accelerator"` offloads all that the hardware can compute, `"host"` nothing, and `"auto"` what is
            predicted to be quicker there.
        places: `"host"` or `"accelerator"` for single operations, by their location or name in the report.
        example_inputs: Arrays whose shapes fix those of a PyTorch module, or an ONNX model's symbolic sizes.
        sizes: Those symbolic sizes, by name.
        schedule_dir: A folder with your own `matmul_tile.mlir` or `matmul_pad.mlir`, for `tile`.
        schedules: Your own schedules for single operations on `npu`, by their location in the report.
        driver: A C or C++ file with your own `main`, which calls the program through `program.h`.
        plugins: Folders of blocks, or names of installed ones, which may then take ordinary operations too.
        progress: Hears of long steps.
    """
    started = time.perf_counter()
    checked_choice("backend", backend, get_args(Backend))
    check_choices(placement, places)
    machine = load_target(target, settings)
    blocks = Blocks.of(plugins)
    tuning = Tuning(None if schedule_dir is None else Path(schedule_dir), schedules)
    main = None if driver is None else Driver(Path(driver), (Path(driver).resolve().parent,))
    source, name = identify(source)

    def code_for(request: Request) -> Code:
        with progress.step(f"importing {name}"):
            imported = import_program(source, replace(request, find_extensions=blocks.named))
        accelerators = blocks.beside(machine, imported) if uses_accelerators(placement, places) else ()

        def compiled_for(accelerators: Sequence[Accelerator]) -> ObjectCode:
            with progress.step(f"compiling for {machine.accelerator}"):
                trial = Trial(imported, machine, accelerators, tuning, example_inputs)
                plan = make_plan(trial, placement, places, progress)
                compiled = compile_program(imported, machine, trial.offloads(plan.pins), trial.unclaimed_reason)
                return replace(compiled, rows=plan.annotated(compiled.rows))

        @cache
        def reference() -> ObjectCode:
            with progress.step("compiling for the cpu backend"):
                return compile_program(imported, machine, [], "the cpu backend has no accelerator")

        for notice in () if request.expose_layers else imported.notices:
            progress.notice(notice)
        with_layers = None if request.expose_layers else lambda: code_for(replace(request, expose_layers=True))
        offloaded = cache(partial(compiled_for, accelerators))
        with_models = tuple(each for each in accelerators if each.has_model)
        modelled = None if with_models == accelerators else cache(partial(compiled_for, with_models))
        return Code(name, imported.signature, machine, accelerators, offloaded, reference, with_layers, main, modelled)

    code = code_for(replace(request_for(entry, sizes, example_inputs), has_driver=main is not None))
    code.for_backend(backend)
    file = source.absolute() if isinstance(source, Path) else None
    return Program(code, backend, progress, time.perf_counter() - started, file)


def load(directory: str | os.PathLike[str], *, backend: Backend | None = None, progress: Progress = SILENT) -> Program:
    """Open what `Program.save` or `systolab compile` left. It runs on any backend; by default, on its own."""
    code, saved_for = folder.read(Path(directory))
    checked_choice("backend", backend or saved_for, get_args(Backend))
    return Program(code, backend or saved_for, progress)
