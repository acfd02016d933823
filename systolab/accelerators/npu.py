"""`npu`: the array in a subsystem with DMA, a scratchpad and command queues."""

from dataclasses import dataclass
from functools import partial

from systolab import cache
from systolab.accelerators.base import Accelerator, Tuning
from systolab.compiler.npu.passes.choose_npu_schedules import choose_schedules
from systolab.compiler.npu.predictor import NpuPredictor
from systolab.compiler.offload import Offload
from systolab.device import RUNTIME, Core, Device
from systolab.errors import InputError
from systolab.sim import npu
from systolab.target.npu import NpuTarget


@dataclass(frozen=True)
class Npu(Accelerator):
    target: NpuTarget

    def offload(self, tuning: Tuning) -> Offload:
        if tuning.schedule_dir is not None:
            raise InputError("--schedule-dir is for tile; the npu takes a schedule for one operation, from --schedule")
        choose = partial(choose_schedules, target=self.target, overrides=tuning.schedules)
        return Offload(
            claim=[
                "raise-lookups, compose-lookups",
                "convert-to-npu-layers, canonicalize, convert-moves-to-npu, minimize-npu-transfers",
                "merge-npu-groups",
                choose,
                "choose-npu-streams",
            ],
            tile=["hoist-npu-layers, tile-npu-weights"],
            pad=["bufferize-npu-transfers, free-npu-buffers, check-npu-memory"],
            convert=["plan-npu-streams, convert-npu-layers-to-commands, cse"],
            lower=["record-npu-streams, expect-npu-dim, lower-npu-to-func-call, cse"],
        )

    def device(self) -> Device:
        return npu.device(self.target)

    def core(self) -> Core:
        return npu.core(self.target)

    @property
    def encoding(self) -> str:
        return cache.digest([RUNTIME / "npu" / name for name in ("command.h", "stream.h", "board.h")])

    def predictor(self, tuning: Tuning) -> NpuPredictor:
        return NpuPredictor(self.target)
