"""`standalone.lookup`: any function of one byte, as a table of its 256 results."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from systolab.compiler.dialect.base import Standalone, verifier
from systolab.compiler.ir.bindings import ext, ir
from systolab.compiler.ir.constants import array_of, dense_attribute
from systolab.compiler.ir.query import element_type, expect, static_shape
from systolab.signature import Array

ENTRIES = 256


class LookupOp(Standalone.Operation, name="lookup", traits=[ext.Pure]):
    """`table[byte]` for each byte of a tensor of static shape. See `Lookup`."""

    output: ext.Result[Any]
    tensor: ext.Operand[ir.RankedTensorType]
    table: Any
    """`dense<...> : tensor<256xi8>`."""

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        if not isinstance(self.table, ir.DenseElementsAttr) or str(self.table.type) != f"tensor<{ENTRIES}xi8>":
            yield f"needs `table` to be a dense tensor<{ENTRIES}xi8>"
        if str(element_type(self.tensor)) != "i8" or None in static_shape(self.tensor):
            yield f"needs its operand to hold i8 and have a static shape, but it is {self.tensor.type}"
        if self.output.type != self.tensor.type:
            yield f"needs its result to be {self.tensor.type}, but it is {self.output.type}"


@dataclass(frozen=True)
class Lookup:
    """A table maps bit patterns to bit patterns, so it serves signed and unsigned bytes alike."""

    tensor: ir.Value
    table: Array
    """256 values of int8 or uint8. The entry for a signed byte of -1 is the last."""

    @staticmethod
    def of(op: LookupOp) -> "Lookup":
        return Lookup(op.tensor, expect(array_of(op.table), np.ndarray))

    def emit(self) -> ir.Value:
        return LookupOp(self.tensor.type, self.tensor, dense_attribute(self.table)).output


def every_byte(unsigned: bool) -> Array:
    """The argument of each entry of a table. A function of this array is the function's table."""
    return np.arange(ENTRIES, dtype=np.uint8).view(np.uint8 if unsigned else np.int8)
