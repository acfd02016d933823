"""The `model` backend: each device's bit-exact C model, linked into the executable."""

from systolab.device import Device
from systolab.executable.backends.base import BaseBackend
from systolab.executable.units import Parts, device_units, driver_units
from systolab.toolchain.builder import Builder


class ModelBackend(BaseBackend):
    name = "model"
    code_version = "modelled"

    def device_parts(self, builder: Builder, device: Device, *, waves: bool) -> Parts:
        return Parts((*device_units(device, device.model), *driver_units(device)))


BACKEND = ModelBackend()
