"""A plugin's block, as an accelerator."""

from dataclasses import dataclass

from systolab.accelerators.base import Accelerator, Tuning
from systolab.compiler.blocks.cost import BlockPredictor
from systolab.compiler.offload import Offload
from systolab.device import Core, Design, Device
from systolab.plugins.plugin import Plugin
from systolab.sim.stream.device import device, rtl_files


@dataclass(frozen=True)
class PluginBlock(Accelerator):
    plugin: Plugin
    was_asked_for: bool = False
    """Only then does it take ordinary operations, which the array might have had."""

    def offload(self, tuning: Tuning) -> Offload:
        """`tuning` is the array's. A block whose hardware is incomplete fails now, and not after a long compilation."""
        self.plugin.hardware()
        patterns = [self.plugin.match] if self.was_asked_for else []
        return Offload(claim=[*patterns, self.plugin.claim], lower=["lower-driver-calls"])

    def device(self) -> Device:
        return device(self.plugin.name, self.plugin.hardware(), self.plugin.folder)

    def core(self) -> Core:
        """The block as it is written, without the wrapper that simulation puts around it."""
        hardware = self.plugin.hardware()
        design = Design(hardware.top, rtl_files(hardware, self.plugin.folder), hardware.parameters)
        return Core(self.plugin.name, design, hardware.clock, hardware.tied)

    def predictor(self, tuning: Tuning) -> BlockPredictor | None:
        return BlockPredictor(self.plugin.name, self.plugin.cycles_of) if self.plugin.block.cycles else None

    @property
    def has_model(self) -> bool:
        return (self.plugin.folder / "model.c").is_file()

    @property
    def address(self) -> str | None:
        return self.plugin.address
