"""`systolab ip`: lists blocks, starts new ones, and tests them."""

import keyword
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from systolab import files, plugins
from systolab.api.compiling import compile
from systolab.api.estimating import estimate
from systolab.api.program import Program, Result
from systolab.arrays import Array, binding
from systolab.compiler.context import mlir_context
from systolab.device import Backend
from systolab.errors import CheckError, InputError, SystolabError, ToolError
from systolab.plugins import blame, loading
from systolab.plugins.plugin import Plugin
from systolab.progress import SILENT, Progress

Kind = Literal["stream", "memory"]
STARTER = Path(plugins.__file__).with_name("starter")
MEMORY_STARTER = STARTER.with_name("memory_starter")
"""The files in which a memory-mapped block differs from `STARTER`."""
_COST_TOLERANCE = 0.02


@dataclass(frozen=True)
class Listing:
    name: str
    plugin: Plugin | None
    fault: str | None = None


def list_blocks(folders: list[str]) -> Iterator[Listing]:
    """The installed blocks, and those in `folders`. One that is broken does not hide the others."""
    wanted = [*((name, loading.by_name) for name in loading.installed()), *((name, loading.find) for name in folders)]
    for name, load in wanted:
        try:
            plugin = load(name)
            plugin.hardware()
            with mlir_context():
                plugin.load()
            yield Listing(plugin.name, plugin)
        except InputError as error:
            yield Listing(name, None, str(error))


def new_block(folder: Path, kind: Kind = "stream") -> None:
    """Write a small block that works, named after its folder. The folder appears whole or not at all."""
    name = folder.name
    if fault := loading.name_fault(name):
        raise InputError(fault)
    with mlir_context() as context:
        if context.is_dialect_loaded(name):
            raise InputError(f"'{name}' cannot name a block: MLIR has a dialect of that name")
    if os.path.lexists(folder):
        raise InputError(f"{folder} exists already, and is left as it is")
    files.check_writable(folder, folder=True)

    title = name.title().replace("_", "")
    title += "Block" * (title in (*plugins.__all__, "ClassVar", "Iterator", "Scale") or keyword.iskeyword(title))
    draft = folder.with_name(f".{uuid.uuid4().hex}.part")
    try:
        roots = (STARTER, MEMORY_STARTER) if kind == "memory" else (STARTER,)
        for path, source in {str(each.relative_to(root)): each for root in roots for each in root.rglob("*")}.items():
            if source.is_file() and source.suffix != ".pyc":
                text = source.read_text().replace("starter", name).replace("Starter", title)
                files.write(draft / path.replace("starter", name), text.replace("STARTER", name.upper()))
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@dataclass(frozen=True)
class Verdict:
    name: str
    cycles: int
    failure: str | None


def test_block(given: str, backend: Backend = "verilator", progress: Progress = SILENT) -> Iterator[Verdict]:
    """Run each `example*.mlir` on random inputs, and each `test_` function of `tests.py`."""
    plugin = loading.find(given)
    bench = _Bench(plugin, backend, progress)
    cases: dict[str, Callable[[_Bench], object]] = {
        file.name: partial(_run_example, file) for file in sorted(plugin.folder.glob("example*.mlir"))
    }
    if (plugin.folder / "tests.py").is_file():
        with blame.blaming(plugin.address):
            members = vars(loading.import_file(plugin.folder / "tests.py"))
        cases |= {name: test for name, test in members.items() if name.startswith("test_") and callable(test)}
    if not cases:
        raise InputError(f"the plugin {plugin.address} has nothing to run: no example.mlir, and no tests in tests.py")
    for name, case in cases.items():
        before, failure = bench.cycles, None
        try:
            case(bench)
        except ToolError as error:  # Every other case would repeat it.
            raise InputError(f"the plugin {plugin.address} is broken: {error}") from error
        except SystolabError as error:
            failure = str(error)
        except Exception as error:
            failure = blame.describe(error)
        yield Verdict(name, bench.cycles - before, failure)


def _run_example(file: Path, run: "_Bench") -> None:
    run(file, *binding.random_inputs(run.program(file).signature, seed=0).values())


class _Bench:
    """The `run` that a block's tests are given."""

    def __init__(self, plugin: Plugin, backend: Backend, progress: Progress) -> None:
        self.cycles = 0
        self._plugin, self._backend, self._progress = plugin, backend, progress
        self._programs: dict[str | Path, Program] = {}

    def program(self, source: str | Path) -> Program:
        if source not in self._programs:
            self._programs[source] = compile(
                source, backend=self._backend, plugins=[self._plugin.folder], progress=self._progress
            )
        return self._programs[source]

    def __call__(self, source: str | Path, *arrays: ArrayLike) -> Result:
        """Run on the RTL, and hold the result to the reference lowering, to a run with pauses, and to both models."""
        program, name = self.program(source), self._plugin.name
        result = program.run(arrays, check=True)
        if name not in result.report.accelerators:
            raise CheckError(f"no operation of the program ran on {name}")
        cycles = result.report.accelerators[name].cycles or 0
        self.cycles += cycles
        with _variable(_pauses_variable(name), "1"):
            _compare(program.run(arrays).outputs, result.outputs, "when its ports pause at random")
        if (self._plugin.folder / "model.c").is_file():
            _compare(program.run(arrays, backend="model").outputs, result.outputs, "from its model.c")
        if self._plugin.block.cycles and _pauses_variable(name) not in os.environ:
            predicted = self._predict(source, program.bind(*arrays))
            if abs(predicted - cycles) > _COST_TOLERANCE * cycles:
                raise CheckError(f"the block's cost model gives {predicted:,} cycles, and its RTL takes {cycles:,}")
        return result

    def _predict(self, source: str | Path, inputs: dict[str, Array]) -> int:
        report = estimate(source, plugins=[self._plugin.folder], example_inputs=inputs)
        return sum(op.predicted_cycles or 0 for op in report.ops if op.accelerator == self._plugin.name)


def _pauses_variable(block: str) -> str:
    return f"SYSTOLAB_{block}_PAUSES".upper()


def _compare(got: dict[str, Array], expected: dict[str, Array], how: str) -> None:
    for name in expected:
        if np.asarray(got[name]).tobytes() != np.asarray(expected[name]).tobytes():
            raise CheckError(f"the block's {name} is different {how}")


@contextmanager
def _variable(name: str, value: str) -> Iterator[None]:
    was_set = name in os.environ
    os.environ.setdefault(name, value)
    try:
        yield
    finally:
        if not was_set:
            del os.environ[name]
