"""A dialect from outside the compiler."""

from collections.abc import Callable, Sequence
from typing import Protocol

from systolab.compiler.ir.bindings import ir


class Extension(Protocol):
    @property
    def name(self) -> str:
        """Its dialect's."""

    def load(self) -> None:
        """Make its dialect known to the current context."""

    def erase_types(self, module: ir.Operation) -> None:
        """Leave its own types to its own operations, and give all other values the types that store them."""

    def take_back(self, module: ir.Operation, reason: str | None) -> None:
        """Lower for the host those of its operations that no accelerator claimed."""


Finder = Callable[[Callable[[str], bool]], Sequence[Extension]]
"""Gives the extensions whose names pass a test."""
