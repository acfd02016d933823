"""What a caller gives as a program."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from systolab.arrays import Array, binding
from systolab.compiler.frontends.base import Request
from systolab.signature import Signature

Examples = Sequence[ArrayLike] | Mapping[str, ArrayLike]


def identify(source: object) -> tuple[object, str]:
    """The source as frontends take it, and its name in reports."""
    if _is_path(source):
        return Path(source), str(Path(source))
    return source, "<string>" if isinstance(source, str) else type(source).__name__


def request_for(entry: str | None, sizes: Mapping[str, int], examples: Examples, byte_io: bool) -> Request:
    unnamed, named = split(examples)
    shapes = {name: np.shape(array) for name, array in named.items()}
    return Request(entry, sizes, shapes, example_inputs=unnamed, byte_io=byte_io)


def bound(signature: Signature, examples: Examples) -> dict[str, Array]:
    """The examples by name, in the declared types. Named ones may be a few of the inputs."""
    unnamed, named = split(examples)
    if not unnamed and set(named) <= {port.name for port in signature.inputs}:
        signature = replace(signature, inputs=tuple(port for port in signature.inputs if port.name in named))
    return binding.bind(signature, unnamed, named)


def split(examples: Examples) -> tuple[tuple[ArrayLike, ...], Mapping[str, ArrayLike]]:
    """Arrays in order, and by name. One array by itself is one input, and not a list of its rows."""
    if isinstance(examples, Mapping):
        return (), examples
    return (np.asarray(examples),) if hasattr(examples, "shape") else tuple(examples), {}


def _is_path(source: object) -> TypeGuard[str | os.PathLike[str]]:
    """A string is MLIR if it has braces or several lines, and no file has that name."""
    if not isinstance(source, str):
        return isinstance(source, os.PathLike)
    return os.path.exists(source) or not (set(source) & set("{\n") or not source.strip())  # noqa: PTH110 (never raises)
