"""The whole chip against the npu alone, and against its own estimate. Arguments name further ONNX models."""

import resource
import sys
import tempfile
from pathlib import Path

import systolab
from benchmarks.workloads import Matmul

_ROW = "{:28}{:>12}{:>12}{:>9}{:>12}{:>9}{:>8}"
_NOTABLE_CYCLES = 10_000


def timed(program: systolab.Program) -> tuple[systolab.Report, float]:
    """A run's report, and the processor's seconds for its executable."""

    def seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    with tempfile.TemporaryDirectory() as folder:
        program.save(folder)  # This links it.
    before = seconds()
    return program.run().report, seconds() - before


def compare(name: str, source: object, **options: bool) -> None:
    (alone, its_seconds), (chip, seconds) = (
        timed(systolab.compile(source, each, **options)) for each in ("npu", "soc")
    )
    estimate = systolab.estimate(source, "soc", **options)
    speed = chip.cycles / seconds / (alone.cycles / its_seconds)
    figures = (
        f"{alone.cycles:,}",
        f"{chip.cycles:,}",
        f"{chip.cycles - alone.cycles:+,}",
        f"{estimate.predicted_cycles:,}",
    )
    print(
        _ROW.format(name, *figures, f"{estimate.predicted_cycles / chip.cycles - 1:+.1%}", f"{speed:.2f}"), flush=True
    )
    for measured, predicted in zip(chip.ops, estimate.ops, strict=False):
        if measured.placement == "host" and max(measured.cycles, predicted.predicted_cycles) > _NOTABLE_CYCLES:
            print(f"  {measured.name}: {measured.cycles:,} cycles, and {predicted.predicted_cycles:,} predicted")


def main() -> None:
    print(_ROW.format("", "npu", "soc", "more", "estimate", "error", "speed"))
    for size in (16, 128):
        compare(str(Matmul(size, size, size)), Matmul(size, size, size).source())
    for model in map(Path, sys.argv[1:]):
        compare(f"{model.parent.name}/{model.name}"[-27:], model, byte_io=True)


if __name__ == "__main__":
    main()
