"""A schedule: the size of a layer's tiles along each axis, and the order of its two outer loops."""

import re
from dataclasses import dataclass, fields, replace
from typing import Any

from systolab.compiler.npu.layer import Layer
from systolab.isa.machine import Kind
from systolab.isa.numbers import Number

ORDERS = "mn", "nm"


@dataclass(frozen=True)
class Schedule:
    m: int
    """Rows of a matrix, or of pixels."""
    n: int
    """Columns: output channels."""
    k: int = 1
    """Channels of the reduction."""
    x: int = 1
    """Pixels of a row."""
    ky: int = 1
    kx: int = 1
    """Taps of the window. A tile with several rows of taps has whole rows."""
    order: str = "mn"
    """Which of pixels (m) and columns (n) is the outer loop. The reduction is always innermost."""

    def describe(self, layer: Layer) -> str:
        """As a user writes it, without the axes that the layer lacks."""
        sizes = [f"{name}={getattr(self, name)}" for name in keys_of(layer) if name != "order"]
        return ",".join([*sizes, f"order={self.order}"])

    def changed(self, text: str, layer: Layer) -> "Schedule":
        """With the settings in `text`, such as `m=64,order=nm`. Raises ValueError."""
        settings: dict[str, Any] = {}
        for setting in text.split(","):
            key, _, value = (part.strip() for part in setting.partition("="))
            if key not in keys_of(layer) or key in settings:
                raise ValueError(f"'{setting}' must set one of {', '.join(keys_of(layer))}, each at most once")
            if key == "order" and value not in ORDERS:
                raise ValueError(f"order must be {' or '.join(ORDERS)}, not '{value}'")
            if key != "order" and not re.fullmatch("[1-9][0-9]{0,8}", value):
                raise ValueError(f"{key} must be a positive integer, not '{value}'")
            settings[key] = value if key == "order" else int(value)
        return replace(self, **settings)


def extents(layer: Layer) -> dict[str, Number]:
    """The length of each axis that a schedule cuts."""
    height, width = layer.height, layer.width
    return {
        "m": height.outputs,
        "x": width.outputs,
        "n": layer.columns,
        "ky": height.taps,
        "kx": width.taps,
        "k": layer.channels,
    }


def keys_of(layer: Layer) -> list[str]:
    always = {"m", "n", "order"} | ({"k"} if layer.kind == Kind.DENSE else set())
    lengths = extents(layer)
    return [field.name for field in fields(Schedule) if field.name in always or lengths[field.name] != 1]
