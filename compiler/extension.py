"""What the compiler needs of a dialect that is defined outside it. Each plugin provides one for its block."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from systolab.compiler.ir.bindings import ir


class Extension(Protocol):
    @property
    def name(self) -> str:
        """The name of its dialect."""

    def load(self) -> None:
        """Make its dialect known to the current context."""

    def erase_types(self, module: ir.Operation) -> None:
        """Leave its own types to its own operations, and give all other values the types that store them."""

    def match(self, module: ir.Operation) -> None:
        """Turn the ordinary operations that its block can run into its own operations."""

    def claim(self, module: ir.Operation) -> None:
        """Turn its operations into calls of its block's driver, except those that do not fit the block."""

    def lower_to_host(self, module: ir.Operation, reason: str | None) -> None:
        """Lower for the host those of its operations that no accelerator claimed."""


@dataclass(frozen=True)
class Extensions:
    """The extensions that a pass may use."""

    in_use: Sequence[Extension] = ()
    """Those whose dialects the program uses, and those that the user asked for."""
    asked_for: Sequence[Extension] = ()
    """Only these may take ordinary operations."""


Finder = Callable[[Callable[[str], bool]], Sequence[Extension]]
"""Gives the extensions whose names pass a test."""
