"""The `verilator` backend: each device's RTL and its C++ harness, linked into the executable."""

from systolab.device import Device
from systolab.executable.backends.base import BaseBackend
from systolab.executable.units import Parts, device_units, driver_units
from systolab.sim.verilate import verilate
from systolab.toolchain.builder import Builder


class VerilatorBackend(BaseBackend):
    name = "verilator"
    simulates_rtl = True
    links_rtl = True

    def device_parts(self, builder: Builder, device: Device, *, waves: bool) -> Parts:
        model = verilate(builder, device.rtl, f"V{device.name}", flags=("--no-assert",), waves=waves)
        harness = map(model.client, device_units(device, [*device.harness, *device.transport]))
        return Parts((*model.units, *harness, *driver_units(device)), model.libraries)


BACKEND = VerilatorBackend()
