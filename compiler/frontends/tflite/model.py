"""A TFLite model as plain values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from systolab.compiler.frontends.onnx.graph.nodes import Shape
from systolab.signature import Array, DType


@dataclass(frozen=True, eq=False)
class Tensor:
    name: str
    dtype: DType
    shape: Shape
    open_axes: tuple[int, ...]
    """The axes whose length the caller may choose. `shape` has a default for them."""
    scales: Array
    """Empty if it is not quantized. Otherwise one, or one for each position of `quantized_axis`."""
    zero_points: Array
    quantized_axis: int
    data: Array | None
    """For a constant."""
    objection: str | None
    """Why no operator can take it, in words that follow the operator's name."""


@dataclass(frozen=True)
class Operator:
    name: str
    """As in TFLite's schema, such as `CONV_2D`."""
    inputs: Sequence[Tensor | None]
    outputs: Sequence[Tensor]
    options: Mapping[str, float | tuple[int, ...]]
    """By their names in the schema, such as `stride_w`."""


@dataclass(frozen=True)
class Model:
    """The main subgraph, with its operators in order."""

    inputs: Mapping[str, Tensor]
    operators: Sequence[Operator]
    outputs: Mapping[str, Tensor]
