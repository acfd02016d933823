from collections.abc import Iterator
from typing import ClassVar

from systolab.plugins import (
    Axi,
    AxiLite,
    Block,
    Hardware,
    Memory,
    Operand,
    Operation,
    Result,
    Shape,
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


def scale_cycles(x: Shape, count: int, factor: int, y: Shape, *, memory: Memory) -> int:
    """For `systolab estimate`: the driver's accesses, and a read and a write for each burst of up to 16 elements."""
    bursts, (whole, rest) = -(-count // 16), divmod(4 * count, 64)
    bus_beats = whole * 64 // memory.bus_bytes + -(-rest // memory.bus_bytes)
    return count and 21 + bursts * (2 * memory.latency + 4) + 2 * count + bus_beats


class Starter(Block, name="starter"):
    """Multiplies 32-bit integers in main memory by a constant, and adds one."""

    # The ports of rtl/starter_core.sv, and the registers that driver.c finds in block.h.
    hardware = Hardware(
        top="starter_core",
        control=AxiLite("s_axil_{signal}", address_bits=8),
        managers=[Axi("m_axi_{signal}", data_bits=32)],
        interrupt="irq_o",
        register_map="registers.rdl",
    )
    cycles: ClassVar = {"starter_scale": scale_cycles}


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
