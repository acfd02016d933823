"""Values and nodes. Every shape is static."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray

from systolab.signature import DType

Shape = tuple[int, ...]

MAX_ELEMENTS = 2**31 - 1
MAX_RANK = 16
OWN_OPSET = 21
"""The opset in which rules write standard operators."""


class Unsupported(Exception):
    """A valid node that cannot be compiled. The message completes "the operator is not supported ..."."""


class Invalid(Exception):
    """A node that breaks ONNX's rules."""


@dataclass(frozen=True)
class Source:
    """The node of the model that a node stands for, as the report will name it."""

    op_type: str
    name: str
    reason: str | None = None
    """Why it is on the host."""


@dataclass(frozen=True)
class TensorType:
    dtype: np.dtype[Any]
    shape: Shape


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """A standard operator under its own name, another domain's as `DOMAIN.NAME`, or one of `Own`."""

    op: str
    inputs: "tuple[Value | None, ...]"
    source: Source
    attributes: Mapping[str, Any] = field(default_factory=dict)
    opset: int = OWN_OPSET
    wanted: tuple[bool, ...] = (True,)
    """For each output, whether the model uses it."""
    results: tuple[TensorType, ...] = ()
    """The types of the wanted outputs, once shape inference has run."""

    def __getitem__(self, position: int) -> "Value":
        value = self.optional(position)
        if value is None:
            raise Invalid(f"it lacks input {position}")
        return value

    def optional(self, position: int) -> "Value | None":
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def operands(self) -> "list[Value]":
        return [value for value in self.inputs if value is not None]

    @property
    def shape(self) -> Shape:
        return self.results[0].shape

    def static(self, position: int, name: str, default: Any = None) -> Any:
        """A parameter that must be a constant. Older opsets have as an attribute what newer ones have as an input."""
        value = self.optional(position)
        if value is not None and value.data is None:
            raise Unsupported(f"with `{name}` known only at run time")
        found = self.attributes.get(name) if value is None else value.data
        return default if found is None or np.size(found) == 0 else np.asarray(found).tolist()


@dataclass(frozen=True, eq=False, repr=False)
class Value:
    dtype: np.dtype[Any]
    shape: Shape
    contents: NDArray[Any] | Callable[[], NDArray[Any]] | None = None
    """For a constant: the array, or a function that computes it when `data` is first read."""
    node: Node | None = None
    """What computes it. A folded value keeps its node, so that rules can still see that weights were dequantized."""
    position: int = 0

    @cached_property
    def data(self) -> NDArray[Any] | None:
        return self.contents() if callable(self.contents) else self.contents

    @property
    def is_known(self) -> bool:
        return self.contents is not None

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_bytes(self) -> bool:
        return self.dtype in (np.int8, np.uint8)

    def made_by(self, *ops: str) -> Node | None:
        return self.node if self.node is not None and self.node.op in ops else None


class Own:
    """The operators that rules rewrite to. Images have channels first, as in ONNX. Parameters broadcast as in NumPy."""

    RESHAPE = "systolab.Reshape"
    TRANSPOSE = "systolab.Transpose"
    """Permutes the axes by the attribute `perm`."""
    GATHER = "systolab.Gather"
    """Inputs: data and indices. Attribute: `axis`."""
    INDICES = "systolab.Indices"
    """Inputs: indices and lengths. Wraps negative indices, and stops the program if one is out of range."""
    PAD = "systolab.Pad"
    """Inputs: data and the padding value. Attribute: `edges`, the amounts before and after each axis."""
    CONCAT = "systolab.Concat"
    """Joins its inputs along the attribute `axis`."""
    CAST = "systolab.Cast"
    MAXIMUM = "systolab.Maximum"
    """The elementwise maximum of two tensors. It propagates NaN, as `MINIMUM` does."""
    MINIMUM = "systolab.Minimum"
    LOG1P = "systolab.Log1p"
    MAX_POOL = "systolab.MaxPool"
    """The maximum of each window. The attribute `windows` has a `Window` for each spatial axis."""
    SUM_POOL = "systolab.SumPool"
    """The sum of each window, in i32 for bytes. Attributes: `windows` and `zero_point`."""
    QUANTIZE = "systolab.Quantize"
    """Inputs: floats, scale and zero point. Halves round to even, or with `halves_away` away from zero."""
    DEQUANTIZE = "systolab.Dequantize"
    """Inputs: integers, scale and zero point."""
    RANGE = "systolab.Range"
    """The least and the greatest of 0 and a tensor's elements."""
    CONV = "systolab.Conv"
    """Gives i32. Inputs: image, filters and their zero points. Attributes: `windows`, `groups`, `bias` (or None).

    If it is transposed, the windows slide over the image with its pixels `spread` apart. Otherwise `spread` is empty.
    """
    MATMUL = "systolab.MatMul"
    """Gives i32. Inputs: a, b and their zero points, all of rank 2 or more. Attribute: `bias`."""
    RESCALE = "systolab.Rescale"
    """`f32(sums)·scale + offset` on the result of a layer. The offset, or None, is what its bias was too coarse for.

    `is_plain` says that nothing was folded into the layer but its own float bias, which ONNX Runtime rounds.
    """
    REQUANTIZE = "systolab.Requantize"
    """Turns a layer's i32 result into bytes. Attributes: `scale` (per tensor or per channel) and `clamp`.

    With the attributes `shift` and `bias`, it scales `(sums << shift) + bias`.
    """
    FIXED_RESCALE = "systolab.FixedPointRescale"
    """`standalone.rescale`, whose channels are the last axis. Inputs: bytes or i32, and perhaps an addend of i32.

    Attributes: `zero_point`, `left_shift`, `scaling` and `clamp` (or None).
    """
    SOFTMAX = "systolab.Softmax"
    """Along the last axis. Inputs: integers, and perhaps a mask. Attributes: `zero_point`, `numbers`, `clamp`."""
    NORM = "systolab.Norm"
    """A layer norm or an RMS norm of bytes or of a `WIDE_SUM`, with the axis and the attributes of `SOFTMAX`."""
    WIDE_SUM = "systolab.WideSum"
    """Gives i32. Inputs: integers, and perhaps a residual. Attributes: `zero_points`, `scale`, `factor`, `shift`."""
    WIDE_PRODUCT = "systolab.WideProduct"
    """The i32 product of two tensors of bytes, less their `zero_points`."""
    ADD = "systolab.QuantizedAdd"
    """A quantized addition. Attributes: `zero_points`, `factors`, `shift` and `clamp`."""
    MUL = "systolab.QuantizedMul"
    """A quantized product. Attributes: `zero_points`, `ratio` and `clamp`."""
    LOOKUP = "systolab.Lookup"
    """A function of each byte. The attribute `table` has its result for each of the 256 bit patterns."""


def constant(data: ArrayLike, dtype: DTypeLike | None = None) -> Value:
    array = np.asarray(data, dtype)
    return Value(array.dtype, array.shape, array)


def needed_nodes(nodes: Sequence[Node], outputs: Iterable[Value]) -> list[Node]:
    """Those of `nodes`, which are in order, that must run to compute `outputs`."""
    needed = {value.node for value in outputs if not value.is_known}
    for node in reversed(nodes):
        if node in needed:
            needed.update(value.node for value in node.operands if not value.is_known)
    return [node for node in nodes if node in needed]


def dtype_coded(code: int) -> DType:
    try:
        return onnx.helper.tensor_dtype_to_np_dtype(code)
    except KeyError:
        raise Invalid(f"{code} is not one of ONNX's element types") from None


def is_float(dtype: DType) -> bool:
    return dtype.kind == "f" or dtype.name == "bfloat16"


def printable(name: str | bytes) -> str:
    """A model's text, safe for a terminal. Protobuf gives bytes where a string is not UTF-8."""
    text = name if isinstance(name, str) else name.decode(errors="replace")
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
