"""The `cpu` backend: the program compiled without any accelerator, which `--check` compares with."""

from systolab.device import Device
from systolab.errors import InputError
from systolab.executable.backends.base import BaseBackend
from systolab.executable.units import Parts
from systolab.toolchain.builder import Builder


class CpuBackend(BaseBackend):
    name = "cpu"
    code_version = "reference"

    def device_parts(self, builder: Builder, device: Device, *, waves: bool) -> Parts:
        raise InputError(f"the device {device.name} cannot run on the backend '{self.name}'")


BACKEND = CpuBackend()
