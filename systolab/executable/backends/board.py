"""The `board` backend: the executable is a launcher that talks to an FPGA's boot ROM, or to a simulation of it."""

from systolab.device import Device
from systolab.executable.backends import verilator
from systolab.executable.backends.base import BaseBackend
from systolab.executable.units import Parts, device_units, driver_units
from systolab.toolchain.builder import Builder


class BoardBackend(BaseBackend):
    name = "board"
    simulates_rtl = True
    links_rtl = True
    needs_port = True

    def device_parts(self, builder: Builder, device: Device, *, waves: bool) -> Parts:
        if device.harness:
            return verilator.BACKEND.device_parts(builder, device, waves=waves)
        return Parts((*device_units(device, device.transport), *driver_units(device)))


BACKEND = BoardBackend()
