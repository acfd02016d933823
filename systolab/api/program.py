"""A compiled program, and what a run of it gives."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

import numpy as np
from numpy.typing import ArrayLike

from systolab import files
from systolab.accelerators import accelerator_for
from systolab.api import folder
from systolab.api.array_recorder import ArrayRecorder
from systolab.api.checking import check_run, check_with_oracle
from systolab.api.code import Code
from systolab.api.oracles import OracleName, oracle_for
from systolab.api.rtl import identify_rtl
from systolab.api.runner import Runner
from systolab.api.source import split
from systolab.arrays import Array, binding
from systolab.device import SIMULATED_PORT, Backend
from systolab.errors import InputError
from systolab.executable import OpCounters, Waves
from systolab.executable.backends import backend_named
from systolab.executable.timeline import DeviceTimeline
from systolab.progress import Progress
from systolab.report import Report
from systolab.report.schema import OracleCheck, Rtl
from systolab.report.shown_stages import ShownStages
from systolab.report.tally import tally
from systolab.signature import Signature
from systolab.target import Target

DEFAULT_RTOL = 1e-5


@dataclass(frozen=True)
class Result:
    outputs: dict[str, Array]
    """By name: the results, then each memref argument as the program left it."""
    report: Report
    stdout: str
    """What the program, or its C driver, printed."""
    stderr: str


class Program:
    """What `systolab.compile` and `systolab.load` give. It runs as a child process, so no crash reaches Python."""

    def __init__(
        self, code: Code, backend: Backend, progress: Progress, compile_seconds: float = 0.0, source: Path | None = None
    ) -> None:
        self._source = source
        self._code = code
        self._backend: Backend = backend
        self._progress = progress
        self._compile_seconds = compile_seconds
        self._runner = Runner(code, progress)
        self._report = self._tally(backend, {})

    @property
    def signature(self) -> Signature:
        return self._code.signature

    @property
    def target(self) -> Target:
        return self._code.target

    @property
    def backend(self) -> Backend:
        return self._backend

    @property
    def stages(self) -> Mapping[str, str]:
        """Each stage's IR, in order, by the name of its dump."""
        return ShownStages(self._code.for_backend(self._backend).stages)

    @property
    def report(self) -> Report:
        """The latest run's. Before the first it shows where each operation was placed, and counts nothing."""
        return self._report

    @property
    def has_driver(self) -> bool:
        """Whether its `main` is a user's, which makes its own inputs and keeps its outputs."""
        return self._code.driver is not None

    def bind(self, /, *arrays: ArrayLike, **named: ArrayLike) -> dict[str, Array]:
        """Check arrays against the signature, and return them by name, in the declared types."""
        return binding.bind(self.signature, arrays, named)

    def __call__(self, /, *arrays: ArrayLike, **named: ArrayLike) -> Any:
        """Run, and return as a Python function would: one array, a tuple of several, or None.

        A memref argument is updated in place. If there are no results, the memref arguments are returned.
        """
        inputs = {name: array.copy() for name, array in self.bind(*arrays, **named).items()}
        outputs = self.run(inputs).outputs
        given = dict(zip((name for name in inputs if name not in named), arrays, strict=True)) | named
        for name, array in given.items():
            is_memref = any(port.name == name and port.kind == "memref" for port in self.signature.inputs)
            if is_memref and isinstance(array, np.ndarray) and array.flags.writeable:
                # Only what changed, so that an argument that was merely read cannot undo a write to the same array.
                np.copyto(array, outputs[name], casting="unsafe", where=outputs[name] != inputs[name])
        values = tuple(outputs[port.name] for port in self.signature.results or self.signature.outputs)
        return values[0] if len(values) == 1 else values or None

    def run(
        self,
        inputs: Mapping[str, ArrayLike] | Sequence[ArrayLike] | None = None,
        *,
        backend: Backend | None = None,
        check: bool = False,
        rtol: float = DEFAULT_RTOL,
        seed: int = 0,
        waves: Waves | str | os.PathLike[str] | None = None,
        check_with: OracleName | None = None,
        steps: int | None = None,
        advise: bool = False,
        port: str | os.PathLike[str] | None = None,
        array: range | None = None,
    ) -> Result:
        """Run once, on inputs that are random from `seed` if none are given. They are not changed.

        With `check`, a result that differs from the `cpu` backend's raises `CheckError`. With `check_with`, so does
        one that differs from that runtime's by more steps of quantization than are documented, or than `steps`.
        With `advise`, neighbouring targets and flags are estimated, for the report's `advice`.
        The backend `board` needs a `port`: the board's serial device, or `"sim"` for its simulation.
        With `array`, the systolic array's signals in those cycles are recorded, for the report's `array`.
        """
        backend = backend or self._backend
        checked_choice("backend", backend, get_args(Backend))
        port = None if port is None else os.fspath(port)
        _check_port(backend, port, has_waves=waves is not None)
        if waves is not None:
            waves = waves if isinstance(waves, Waves) else Waves(waves)
            waves.check(backend)
        recorder = None
        if array is not None:
            if waves is not None:
                raise InputError("a run records either waves or the array, so ask for one of them at a time")
            recorder = ArrayRecorder(array, self._runner.devices(backend), backend)
            waves = recorder.waves
        if not rtol >= 0 or seed < 0:
            raise InputError("neither rtol nor seed may be negative")
        if steps is not None and (steps < 0 or check_with is None):
            raise InputError("the steps are those that a check with another runtime allows, and may not be negative")
        if check_with is not None:
            if self.has_driver:
                raise InputError(f"this program's C driver keeps its own outputs, so there are none for {check_with}")
            oracle_for(check_with, self._source)
        arrays = self._arrays(inputs, seed)
        run = self._runner.run(arrays, backend, waves, port)
        if check:
            check_run(self._code, self._runner, run, arrays, backend, rtol, self._progress)
        compared = None
        if check_with is not None and self._source is not None:
            compared = check_with_oracle(check_with, self._source, arrays, run.outputs, rtol, steps, self._progress)
        seconds = {"build": run.build_seconds, "run": run.outcome.run_seconds}
        self._report = self._tally(
            backend, run.outcome.ops, seconds, run.outcome.timelines, run.rtl, checked=check, checked_with=compared
        )
        if recorder:
            self._report = self._report.with_array(recorder.read(run.outcome.timelines, self._progress))
        if advise:
            self._report = self._report.with_advice(self._code.advice(arrays, self._progress))
        return Result(run.outputs, self._report, run.outcome.stdout, run.outcome.stderr)

    def dump(self, directory: str | os.PathLike[str]) -> None:
        """Write each stage's IR to a file of its own."""
        with files.together():
            self._code.for_backend(self._backend).stages.dump(Path(directory))

    def save(self, directory: str | os.PathLike[str]) -> None:
        """Leave a native executable, its header and its dumps, for `systolab.load` or `systolab run DIR`."""
        with files.together():
            folder.save(self._code, self._backend, self._runner.executable(self._backend), Path(directory))
            self.dump(directory)

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{p.name}: {p}" for p in ports) for ports in (self.signature.inputs, self.signature.outputs)
        )
        machine = f"{self.target.accelerator}, on {self._backend}"
        return f"<Program {self.signature.entry}({inputs}) -> ({outputs}) for {machine}>"

    def _arrays(self, inputs: Mapping[str, ArrayLike] | Sequence[ArrayLike] | None, seed: int) -> dict[str, Array]:
        if self.has_driver:
            if inputs is not None and any(split(inputs)):
                raise InputError("this program's C driver makes its own inputs, so it takes none")
            return {}
        if inputs is None:
            if any(None in port.shape for port in self.signature.inputs):
                self._progress.notice(f"no inputs were given, so each `?` size is {binding.RANDOM_SIZE}")
            return binding.random_inputs(self.signature, seed)
        return binding.bind(self.signature, *split(inputs))

    def _tally(
        self,
        backend: Backend,
        counts: Mapping[int, OpCounters],
        seconds: Mapping[str, float] = {},
        timelines: Mapping[str, DeviceTimeline] = {},
        rtl: Mapping[str, Rtl] = {},
        checked: bool = False,
        checked_with: OracleCheck | None = None,
    ) -> Report:
        wall_seconds = {"compile": self._compile_seconds, "build": 0.0, "run": 0.0, **seconds}
        rows = self._code.for_backend(backend).rows
        if any("predicted_cycles" in row.details for row in rows):
            rtl = {**identify_rtl([accelerator_for(self.target).device()]), **rtl}
        return tally(
            rows,
            counts,
            self.target,
            signature=self.signature,
            program=self._code.name,
            backend=backend,
            rtl=rtl,
            memory_bytes=self._code.for_backend(backend).memory_bytes,
            timelines=timelines,
            wall_seconds={name: round(value, 4) for name, value in wall_seconds.items()},
            checked=checked,
            checked_with=checked_with,
        )


def _check_port(backend: Backend, port: str | None, *, has_waves: bool) -> None:
    if not backend_named(backend).needs_port:
        if port is not None:
            raise InputError(f"a port is for the backend 'board', and this run is on '{backend}'")
    elif not port:
        raise InputError("the backend 'board' needs a port: give --port DEVICE, such as /dev/ttyUSB0, or --port sim")
    elif has_waves and port != SIMULATED_PORT:
        raise InputError("waves: a real board records none; use --port sim")


def checked_choice(what: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise InputError(f"there is no {what} {value!r}, only {', '.join(choices)}")
