from collections.abc import Iterator
from typing import ClassVar

from systolab.plugins import (
    Block,
    Hardware,
    Operand,
    Operation,
    Port,
    Result,
    Stream,
    arith,
    call,
    elementwise,
    integer,
    ir,
    is_tensor,
    product,
    scalar,
    sizes,
)


class Starter(Block, name="starter"):
    """Multiplies 32-bit integers by a constant and adds one, four a cycle."""

    # The ports of rtl/starter_core.sv. The wrapper, its registers and driver.c's `block_call` follow from these.
    hardware = Hardware(
        top="starter_core",
        registers=[Port("factor_i", "int32")],
        inputs=[Stream("valid_i", "ready_o", [Port("x_i", "int32", 4)])],
        outputs=[Stream("valid_o", "ready_i", [Port("y_o", "int32", 4)])],
    )
    # For `systolab estimate`: a cycle to write the register, one for each beat, and one until the last result.
    cycles: ClassVar = {"starter_scale": lambda x, count, factor, y: 1 + -(-count // 4) + (count > 0)}


class Scale(Operation, dialect=Starter, name="scale"):
    """`y = factor * x + 1`, element by element, wrapping."""

    y: Result[ir.RankedTensorType]
    x: Operand[ir.RankedTensorType]
    factor: ir.IntegerAttr

    def faults(self) -> Iterator[str]:
        """The verifier."""
        if not is_tensor(self.x, "i32"):
            yield f"takes a tensor of i32, not {self.x.type}"
        if self.y.type != self.x.type:
            yield f"gives {self.x.type}, not {self.y.type}"
        if not -(2**31) <= self.factor.value < 2**31:
            yield f"needs a factor that fits 32 bits, not {self.factor.value}"

    def reference(self, x: ir.Value) -> ir.Value:
        """What the `cpu` backend computes, and `--check` holds the RTL to."""
        factor, one = scalar(integer(32), self.factor.value), scalar(integer(32), 1)
        return elementwise([x], integer(32), lambda element: arith.addi(arith.muli(factor, element), one))

    def offload(self, x: ir.Value) -> list[ir.Value]:
        """A call of driver.c."""
        return call("starter_scale", x, product(sizes(x)), self.factor.value, into=x)
