"""An accelerator's cost model, as the interpreter uses it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from systolab.compiler.estimate.facts import Facts
from systolab.compiler.ir.bindings import ir


@dataclass(frozen=True)
class DriverWork:
    """The host's work to drive an accelerator through one operation."""

    calls: int = 0
    copied_bytes: int = 0


class Predictor(ABC):
    """Follows one run of one program."""

    accelerator: ClassVar[str]
    """Its name in the report's rows."""
    operations: ClassVar[frozenset[str]]
    """The names of the operations that are its own once the `claim` steps have run."""

    @abstractmethod
    def step(self, op: ir.OpView, row: int, facts: Facts) -> DriverWork:
        """`op` runs now, and its cycles count for `row`. It may add to `facts` what it knows of `op`'s results."""

    @abstractmethod
    def finish(self) -> Mapping[int, Mapping[str, int]]:
        """By row: `cycles`, and any other counters that the RTL has, under the same names."""
