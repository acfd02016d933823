"""The accelerators: each joins its part of the compiler to its hardware."""

from collections.abc import Sequence

from systolab.accelerators.base import Accelerator
from systolab.device import Chip
from systolab.progress import Progress
from systolab.target.base import Target
from systolab.target.npu import NpuTarget
from systolab.target.tile import TileTarget


def chip_for(target: Target, progress: Progress, accelerators: Sequence[Accelerator] = ()) -> Chip:
    """The chip of a target whose host is simulated, with the blocks among `accelerators`. This may fetch its core."""
    from systolab.sim import soc

    assert isinstance(target, NpuTarget)
    return soc.chip(target, progress, [block for each in accelerators if (block := each.attachment())])


def accelerator_for(target: Target) -> Accelerator:
    """Each is imported only when it is used."""
    if isinstance(target, NpuTarget):
        from systolab.accelerators.npu import Npu

        return Npu(target)
    from systolab.accelerators.tile import Tile

    assert isinstance(target, TileTarget)
    return Tile(target)
