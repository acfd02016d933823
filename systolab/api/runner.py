"""Links a program's code for a backend, and runs it."""

import tempfile
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from systolab import executable
from systolab.accelerators import chip_for
from systolab.api.code import Code
from systolab.api.header import HEADER_NAME, c_header
from systolab.api.rtl import identify_rtl
from systolab.arrays import Array, Arrays, exchange
from systolab.compiler.ir.symbols import wrapper_name
from systolab.device import SIMULATED_PORT, Backend, Chip, Device
from systolab.errors import InputError
from systolab.executable import Outcome, Waves, firmware
from systolab.executable.backends import backend_named
from systolab.executable.emulation import EmulatedHost
from systolab.executable.units import GENERIC_MAIN
from systolab.progress import Progress
from systolab.report.schema import Rtl
from systolab.toolchain.scratch import ScratchFolder


@dataclass(frozen=True)
class Run:
    outputs: dict[str, Array]
    outcome: Outcome
    build_seconds: float
    rtl: dict[str, Rtl]
    """By device, for those whose RTL ran."""


class Runner:
    """Links each executable once, and keeps it until the runner is collected. Several threads may use it."""

    def __init__(self, code: Code, progress: Progress) -> None:
        self._code = code
        self._progress = progress
        self._linking = threading.Lock()
        self._linked_rtl: dict[Path, dict[str, Rtl]] = {}
        self._scratch = ScratchFolder()
        self._folder = self._scratch.path

    def executable(self, backend: Backend, *, waves: bool = False, port: str | None = None) -> Path:
        folder = self._folder / f"{backend}{'-waves' * waves}{'-simulated' * (port == SIMULATED_PORT)}"
        with self._linking:
            if not (folder / "program").exists():
                folder.mkdir(exist_ok=True)
                if backend_named(backend).links_rtl:
                    self._linked_rtl[folder] = identify_rtl(self.devices(backend, port))
                self._link(folder, backend, waves, port)
        return folder / "program"

    def run(self, inputs: Arrays, backend: Backend, waves: Waves | None = None, port: str | None = None) -> Run:
        started = time.perf_counter()
        program = self.executable(backend, waves=waves is not None, port=port)
        link_seconds = time.perf_counter() - started
        rtl = self._rtl(backend, program)
        signature, rows = self._code.signature, self._code.for_backend(backend).rows

        def on_op(number: int) -> None:
            if 0 <= number < len(rows):
                self._progress.advance(name_op(number), number / len(rows))

        def name_op(number: int) -> str:
            return f"{rows[number].name} {rows[number].location or ''}".rstrip() if 0 <= number < len(rows) else ""

        with tempfile.TemporaryDirectory(dir=self._folder) as scratch:
            given, returned = Path(scratch, "arguments"), Path(scratch, "results")
            if self._code.driver is None:
                exchange.write_arguments(given, signature, inputs)
            arguments = [] if self._code.driver else [str(given), str(returned)]
            with self._progress.step(f"running on {backend}"):
                outcome = executable.execute(
                    program,
                    arguments,
                    self.devices(backend, port),
                    backend,
                    waves=waves,
                    progress=self._progress,
                    on_op=on_op,
                    name_op=name_op if self.runs_as_firmware(backend) else None,
                )
            outputs = {} if self._code.driver else exchange.read_outputs(returned, signature)
        return Run(outputs, outcome, link_seconds + outcome.build_seconds, rtl)

    def _link(self, folder: Path, backend: Backend, waves: bool, port: str | None) -> None:
        driver = self._code.driver
        with (folder / "program.o").open("wb") as file:
            file.writelines(self._code.for_backend(backend).data)
        (folder / HEADER_NAME).write_text(c_header(self._code.signature))
        if self._code.target.host.is_emulated and not backend_named(backend).needs_port:
            self._link_emulated(folder, backend, waves)
            return
        if self.runs_as_firmware(backend):
            self._link_launcher(folder, backend, waves, self._chip(backend, port))
            return
        executable.link(
            folder / "program",
            [folder / "program.o"],
            [driver.source if driver else GENERIC_MAIN],
            self.devices(backend),
            backend,
            include_dirs=(folder, *driver.include_dirs) if driver else (),
            waves=waves,
            progress=self._progress,
        )

    def _link_launcher(self, folder: Path, backend: Backend, waves: bool, chip: Chip) -> None:
        self._link_firmware(folder, chip)
        executable.link(folder / "program", [], [], [chip.device], backend, waves=waves, progress=self._progress)

    def _link_emulated(self, folder: Path, backend: Backend, waves: bool) -> None:
        host = EmulatedHost(self._code.target.host, self.devices(backend))
        self._link_firmware(folder, host)
        units = [host.launcher_unit(self._progress)]
        executable.link(
            folder / "program", [], [], host.devices, backend, waves=waves, units=units, progress=self._progress
        )

    def _link_firmware(self, folder: Path, chip: Chip | EmulatedHost) -> None:
        driver = self._code.driver
        job = firmware.FirmwareJob(
            folder / f"program{firmware.SUFFIX}",
            [folder / "program.o"],
            f"_mlir_ciface_{wrapper_name(self._code.signature.entry)}",
            driver.source if driver else None,
            (folder, *driver.include_dirs) if driver else (),
            chip,
            self._progress,
        )
        firmware.link_firmware(job)

    def runs_as_firmware(self, backend: Backend) -> bool:
        """If so, the executable is a launcher, and the program lies beside it."""
        chosen = backend_named(backend)
        return chosen.needs_port or (self._code.target.host.is_simulated and chosen.simulates_rtl)

    def _chip(self, backend: Backend, port: str | None) -> Chip:
        if not backend_named(backend).needs_port:
            return chip_for(self._code.target, self._progress, self._code.accelerators)
        if names := [block.name for each in self._code.accelerators if (block := each.attachment())]:
            raise InputError(f"a board's bitstream does not hold the block {names[0]}; use --backend verilator")
        from systolab.boards.design import BoardTarget
        from systolab.boards.device import chip

        return chip(BoardTarget.of(self._code.target), port, self._progress)

    def _rtl(self, backend: Backend, program: Path) -> dict[str, Rtl]:
        """The RTL that a run simulates. Unless it is linked in, it follows the sources from run to run."""
        if backend_named(backend).links_rtl:
            return self._linked_rtl[program.parent]
        return identify_rtl(self.devices(backend) if backend_named(backend).simulates_rtl else ())

    def devices(self, backend: Backend, port: str | None = None) -> Sequence[Device]:
        """Those that the code uses, so that a program that offloads nothing builds no simulator."""
        if self.runs_as_firmware(backend):
            return [self._chip(backend, port).device]
        used = {row.accelerator for row in self._code.for_backend(backend).rows}
        devices = [each.device() for each in self._code.accelerators_of(backend_named(backend).code_version)]
        return [device for device in devices if device.name in used or self._code.driver]
