"""`--check` and `--check-with`: hold a run against the `cpu` backend, or against another runtime."""

from itertools import zip_longest
from pathlib import Path

from systolab.api.code import Code
from systolab.api.oracles import oracle_for
from systolab.api.oracles.base import compare
from systolab.api.runner import Run, Runner
from systolab.arrays import Arrays
from systolab.arrays.comparison import first_difference
from systolab.device import Backend
from systolab.errors import CheckError
from systolab.progress import Progress
from systolab.report.schema import OracleCheck
from systolab.report.units import printable


def check_run(
    code: Code, runner: Runner, run: Run, inputs: Arrays, backend: Backend, rtol: float, progress: Progress
) -> None:
    """Compare the outputs. A C driver keeps its arrays to itself, so what it prints is compared instead."""
    reference = _reference_runner(code, runner, progress).run(inputs, "cpu")
    if code.driver is not None:
        difference = _first_different_line(run.outcome.stdout, reference.outcome.stdout)
    elif difference := first_difference(run.outputs, reference.outputs, rtol):
        difference += _first_different_layer(code, inputs, backend, rtol, progress)
    if difference:
        raise CheckError(f"the check against the cpu backend failed on {backend}: {difference}")


def check_with_oracle(
    name: str, model: Path, inputs: Arrays, outputs: Arrays, rtol: float, steps: int | None, progress: Progress
) -> OracleCheck:
    """`steps` replaces the number of steps that the oracle allows."""
    with progress.step(f"running on {name}"):
        expected = oracle_for(name, model).run(model, inputs)
    try:
        differences = [compare(key, got, expected[key], rtol, steps) for key, got in outputs.items()]
    except CheckError as error:
        raise CheckError(printable(f"the check against {name} failed: {error}")) from None
    if any(each.beyond for each in differences):
        lines = [printable(str(each)) for each in differences]
        raise CheckError("\n  ".join([f"the check against {name} failed:", *lines]))
    return OracleCheck(oracle=name, outputs=differences)


def _reference_runner(code: Code, runner: Runner, progress: Progress) -> Runner:
    """An emulated host is held against the native one, which is quicker, and shares no machine code with it."""
    native = code.on_native_host() if code.target.host.is_emulated else None
    return Runner(native, progress) if native else runner


def _first_different_line(got: str, expected: str) -> str | None:
    pairs = enumerate(zip_longest(got.splitlines(), expected.splitlines()), start=1)
    return next((f"line {n} of the driver's output is {a!r}, expected {b!r}" for n, (a, b) in pairs if a != b), None)


def _first_different_layer(code: Code, inputs: Arrays, backend: Backend, rtol: float, progress: Progress) -> str:
    """Run both sides again with every layer's result exposed, if the program is one that has layers."""
    layered = code.with_layers()
    if layered is None or layered.signature == code.signature:
        return ""
    runner = Runner(layered, progress)
    reference = _reference_runner(layered, runner, progress).run(inputs, "cpu")
    difference = first_difference(runner.run(inputs, backend).outputs, reference.outputs, rtol)
    return f"\nthe first layer that differs: {difference}" if difference else "\nrun one by one, no layer differs"
