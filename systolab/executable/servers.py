"""Starts and ends the simulators of the `cocotb` backend."""

import os
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from systolab.device import Device
from systolab.toolchain.process import ProcessGroup, wait

_LONGEST_ADDRESS = 100


@dataclass(frozen=True)
class Simulator:
    """A program that simulates one device behind a socket."""

    device: Device
    program: Path
    variables: Mapping[str, str]
    """What it needs in its environment, beyond what every process of the run is told."""


@dataclass(frozen=True)
class Server:
    """A running simulator. It serves one client, and then ends."""

    device: Device
    process: subprocess.Popen[bytes]
    socket: Path
    log: Path
    results: Path

    def finish(self, seconds: float) -> None:
        """Give the simulator `seconds` to end, now that the program has."""
        # If the program never used this device, the simulator still waits for a client.
        with suppress(OSError), socket.socket(socket.AF_UNIX) as client, _address(self.socket) as address:
            client.setblocking(False)
            client.connect(address)
        wait(self.process, seconds)

    def failures(self) -> list[str]:
        """Why the cocotb test failed, if it did. cocotb's exit status does not tell."""
        results = ElementTree.parse(self.results)
        return [
            ": ".join(filter(None, (failure.get("type"), failure.get("message")))) or "see the log"
            for failure in (*results.iter("failure"), *results.iter("error"))
        ]


def start_server(
    group: ProcessGroup, simulator: Path, device: Device, folder: Path, environment: Mapping[str, str]
) -> Server:
    """Start a simulator with its socket and its log in `folder`.

    The socket is made here and handed down, so the program can connect at once, while the simulator still starts.
    """
    path, log, results = (folder / f"{device.name}.{suffix}" for suffix in ("socket", "log", "xml"))
    with socket.socket(socket.AF_UNIX) as listener, log.open("wb") as output:
        with _address(path) as address:
            listener.bind(address)
        listener.listen()
        variables = {
            "COCOTB_TRUST_INERTIAL_WRITES": "1",
            **environment,
            "COCOTB_TOPLEVEL": device.bench.top,
            "COCOTB_TEST_MODULES": device.bench_module,
            "COCOTB_RESULTS_FILE": str(results),
            "COCOTB_REWRITE_ASSERTION_FILES": "",
            "SYSTOLAB_LISTENER": str(listener.fileno()),
        }
        plusargs = [f"+{name}={value}" for name, value in device.settings.items()]
        command = [str(simulator), *plusargs]
        process = group.start(command, stdout=output, cwd=folder, env=variables, pass_fds=[listener.fileno()])
    return Server(device, process, path, log, results)


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A name for the socket `path` that is short enough for an address."""
    if len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
