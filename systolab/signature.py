"""What a program takes and gives."""

import importlib
from dataclasses import dataclass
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
