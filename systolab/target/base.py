"""What all targets share."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict

from systolab.target.host import Host, Megahertz
from systolab.target.platform import Platform, native_platform


class Target(BaseModel):
    """What every target file holds. Each accelerator's subclass adds its parameters."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    format: Literal[1] = 1
    accelerator: str
    dim: int
    clock_mhz: Megahertz | None = None
    """The accelerator's, where it is known. Predictions of time otherwise give it the host's."""
    host: Host = Host()

    design_settings: ClassVar[frozenset[str]] = frozenset({"accelerator", "dim", "clock_mhz"})
    """The settings that describe the accelerator's design. The others are conditions that it runs under."""

    @property
    def sram_kib(self) -> int:
        """The size of all the accelerator's SRAMs together."""
        return 0

    @property
    def platform(self) -> Platform:
        """What the program's host code is compiled for."""
        return native_platform()

    @property
    def accelerator_hertz(self) -> float:
        return self.clock_mhz * 1e6 if self.clock_mhz else self.host.hertz
