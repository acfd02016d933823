"""The parameters of `tile`."""

from typing import Literal, Self

from pydantic import model_validator

from systolab.target.base import Target


class TileTarget(Target):
    """The 8×8 array behind `systolic_matmul_8x8`, whose name fixes its size."""

    accelerator: Literal["tile"] = "tile"
    dim: Literal[8] = 8

    @model_validator(mode="after")
    def _has_a_native_host(self) -> Self:
        if self.host.is_simulated:
            raise ValueError(f"tile has no bus port, so it cannot be attached to the core {self.host.cpu}; use the npu")
        return self
