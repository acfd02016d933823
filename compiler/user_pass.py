"""A pass that is defined outside the compiler, and its place in a run."""

import os
from collections.abc import Callable
from dataclasses import dataclass

PassFile = str | os.PathLike[str]

STAGES = {
    "imported": "00_1_imported",
    "contractions": "00_2_contractions",
    "placed": "00_3_placed",
    "tiled": "01_tiled",
    "padded": "02_padded",
    "bufferized": "03_bufferized",
    "entry_wrapped": "04_entry_wrapped",
    "systolic_memref": "05_systolic_memref",
    "systolic_call": "06_systolic_call",
    "llvm": "07_llvm",
}
"""The stages that work on MLIR, in order, with the names of their dumps."""


@dataclass(frozen=True)
class UserPass:
    name: str
    run: Callable[..., object]
    """It has the form of the project's own passes, which `pass_manager` describes."""
    before: str | None = None
    after: str | None = None

    @property
    def stage(self) -> str | None:
        return self.before or self.after

    @property
    def changes_estimate(self) -> bool:
        """An estimate ends with stage 00."""
        return self.stage is not None and STAGES[self.stage].startswith("00")
