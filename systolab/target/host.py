"""The `[host]` section of a target."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

Megahertz = Annotated[float, Field(ge=0.001, le=1e6)]
_Cycles = Annotated[float, Field(ge=0, le=1e9)]


class Host(BaseModel):
    """The core that runs the program. Its costs are predictions for a `native` host, and suit a small in-order core."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    cpu: Literal["native", "vexriscv", "rv64gc", "rv64gcv"] = "native"
    """`native` is the machine that systolab runs on. `vexriscv` is RTL, on one clock with the accelerator.
    The other two run on an instruction-set simulator, which has no clock."""
    vlen: Literal[128, 256, 512, 1024] = 128
    """The bits of a vector register of `rv64gcv`."""
    board: str = ""
    """The FPGA board that the core is on, for the `board` backend: its name, or the path of its description."""
    memory_mib: int = Field(default=1024, ge=2, le=1024)
    """A simulated core's main memory."""
    max_cycles: int = Field(default=2_000_000_000, gt=0, lt=1 << 62)
    """After so many cycles, a program on a simulated core is taken never to end."""
    clock_mhz: Megahertz = 100.0
    cycles_per_mac: _Cycles = 2.0
    """A multiply-add in a contraction, with its loads."""
    cycles_per_operation: _Cycles = 1.0
    """A load, a store or a step of arithmetic anywhere else."""
    cycles_per_function: _Cycles = 30.0
    """A division, an exponential or the like."""
    cycles_per_call: _Cycles = 50.0
    """A call of an accelerator's driver: one tile, or one command."""
    copy_bytes_per_cycle: float = Field(default=4.0, ge=0.001, le=1e6)

    @property
    def is_simulated(self) -> bool:
        return self.cpu == "vexriscv"

    @property
    def is_emulated(self) -> bool:
        return self.cpu in ("rv64gc", "rv64gcv")

    @property
    def counts_instructions(self) -> bool:
        return self.cpu != "native"

    @property
    def hertz(self) -> float:
        return self.clock_mhz * 1e6
