"""What a backend is."""

from abc import ABC, abstractmethod
from typing import Literal

from systolab.device import Backend, Device
from systolab.executable.linking import LinkJob, link_native
from systolab.executable.running import Outcome, RunJob, run_native
from systolab.executable.units import Parts
from systolab.toolchain.builder import Builder

CodeVersion = Literal["offloaded", "modelled", "reference"]
"""Which accelerators a program's code calls: all of them, those that have a C model, or none.
Only the first is compiled for a simulated core."""


class BaseBackend(ABC):
    """Unless `link` and `run` are overridden, the program is a native executable that runs as a child process."""

    name: Backend
    code_version: CodeVersion = "offloaded"
    simulates_rtl = False
    """Whether a run has a clock, and so cycles and waves."""
    links_rtl = False
    """Whether the RTL is part of the executable, so that a later edit of its sources does not reach a run."""
    needs_port = False
    """Whether it runs only firmware, on the board at a port."""

    @abstractmethod
    def device_parts(self, builder: Builder, device: Device, *, waves: bool) -> Parts:
        """The device's driver and whatever stands behind it on this backend."""

    def link(self, job: LinkJob) -> None:
        link_native(job, self.name, lambda builder, device: self.device_parts(builder, device, waves=job.waves))

    def run(self, job: RunJob) -> Outcome:
        return run_native(job)
