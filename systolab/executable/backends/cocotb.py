"""The `cocotb` backend: each device's RTL runs in a process of its own, under a bench that serves a socket."""

import time
from dataclasses import replace

from systolab.device import RUNTIME, SIM, Device
from systolab.executable.backends.base import BaseBackend
from systolab.executable.running import Outcome, RunJob, run_native
from systolab.executable.servers import Simulator
from systolab.executable.units import LINK_ENVIRONMENT, Parts, core_units, device_units, driver_units
from systolab.sim.cocotb_simulator import build_simulator, python_variables
from systolab.toolchain.builder import Builder, Unit, building


class CocotbBackend(BaseBackend):
    name = "cocotb"
    simulates_rtl = True

    def device_parts(self, builder: Builder, device: Device, *, waves: bool) -> Parts:
        transport = device_units(device, [RUNTIME / "link" / "socket.c", *device.transport])
        return Parts((*transport, *driver_units(device)))

    def run(self, job: RunJob) -> Outcome:
        started, waves = time.perf_counter(), job.waves is not None
        simulators = []
        with building(job.progress) as builder:
            for device in job.devices:
                program = build_simulator(builder, device.bench, bench_units(device, waves=waves), waves=waves)
                simulators.append(Simulator(device, program, python_variables(job.progress)))
        build_seconds = time.perf_counter() - started
        return replace(run_native(job, simulators), build_seconds=build_seconds)


def bench_units(device: Device, *, waves: bool) -> list[Unit]:
    """The C and C++ that a device's simulator holds beside its RTL. It gets the settings only at run time."""
    sources = [*device.bench_sources, LINK_ENVIRONMENT, *([SIM / "bench_waves.cpp"] if waves else [])]
    return [*device_units(device, sources), *core_units()]


BACKEND = CocotbBackend()
