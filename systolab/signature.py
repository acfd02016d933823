"""What a program takes and gives."""

import importlib
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype["np.generic[object]"]
"""A NumPy type that is known only at run time."""
Array: TypeAlias = np.ndarray[tuple[int, ...], DType]
"""An array whose shape and type are known only at run time."""


def dtype_named(name: str) -> DType:
    if name == "bfloat16":
        importlib.import_module("ml_dtypes")  # Registers the name. Slow to load, and seldom needed.
    return np.dtype(name)


@dataclass(frozen=True)
class Conversion:
    """With `--byte-io`: how the bytes at the program's entry differ from one of the model's inputs or outputs.

    On their way in or out, the elements are reshaped to `axes`, transposed by `order`, and reshaped again.
    """

    dtype: str
    shape: tuple[int, ...]
    """Both are those at the entry."""
    axes: tuple[int, ...]
    order: tuple[int, ...]
    scale: float | None = None
    """The model's value is `(byte - zero_point) * scale`. None if the model has bytes here too."""
    zero_point: int = 0
    halves_away: bool = False
    """Whether quantizing rounds halves away from zero, as TFLite does, and not to even."""


@dataclass(frozen=True)
class Port:
    """One argument or result."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]
    """None stands for a size that only the run knows."""
    kind: Literal["tensor", "memref", "scalar"] = "tensor"
    """A memref argument may be written, and so is an output too."""
    strides: tuple[int | None, ...] | None = None
    """In elements, like `offset`, for a memref argument whose type gives it a layout other than row-major."""
    offset: int = 0
    conversion: Conversion | None = None

    @property
    def at_entry(self) -> "Port":
        """The port as the compiled code has it."""
        if self.conversion is None:
            return self
        return replace(self, dtype=np.dtype(self.conversion.dtype), shape=self.conversion.shape, conversion=None)

    def __str__(self) -> str:
        return f"{self.dtype.name}[{', '.join('?' if size is None else str(size) for size in self.shape)}]"


@dataclass(frozen=True)
class Signature:
    entry: str
    """The function's name in the IR."""
    inputs: tuple[Port, ...]
    results: tuple[Port, ...]

    @property
    def outputs(self) -> tuple[Port, ...]:
        return self.results + tuple(port for port in self.inputs if port.kind == "memref")
