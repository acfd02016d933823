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
    Type,
    arith,
    call,
    elementwise,
    index,
    integer,
    ir,
    is_tensor,
    require,
    scalar,
    size,
)

LANES = 8


class VecAdd(Block, name="vec_add"):
    """Adds vectors of Q7.8 fixed point, eight lanes a cycle, saturating."""

    hardware = Hardware(
        top="vec_add",
        parameters={"LANES": LANES},
        inputs=[Stream("valid_i", "ready_o", [Port("a_i", "int16", LANES), Port("b_i", "int16", LANES)])],
        outputs=[Stream("valid_o", "ready_i", [Port("sum_o", "int16", LANES)])],
    )
    cycles: ClassVar = {"vec_add_add": lambda a, b, length, sum_: length and -(-length // LANES) + 1}


class Q7x8(Type, dialect=VecAdd, name="q7_8"):
    """A sign, seven whole bits and eight of fraction: -128 to 127.996, in steps of 1/256."""

    storage = "i16"


class Add(Operation, dialect=VecAdd, name="add"):
    """`a + b`, element by element. A sum that Q7.8 cannot hold becomes the nearest that it can."""

    sum: Result[ir.RankedTensorType]
    a: Operand[ir.RankedTensorType]
    b: Operand[ir.RankedTensorType]

    def faults(self) -> Iterator[str]:
        if not is_tensor(self.a, "!vec_add.q7_8", rank=1):
            yield f"adds vectors of !vec_add.q7_8, not {self.a.type}"
        if not self.a.type == self.b.type == self.sum.type:
            yield f"needs one type throughout, but has {self.a.type} + {self.b.type} -> {self.sum.type}"

    def guard(self, a: ir.Value, b: ir.Value) -> None:
        lengths = index(size(a, 0)), index(size(b, 0))
        require(arith.cmpi(arith.CmpIPredicate.eq, *lengths), "cannot add vectors of {} and {} elements", *lengths)

    def reference(self, a: ir.Value, b: ir.Value) -> ir.Value:
        narrow, wide = integer(16), integer(32)

        def saturated_sum(x: ir.Value, y: ir.Value) -> ir.Value:
            total = arith.addi(arith.extsi(wide, x), arith.extsi(wide, y))
            return arith.trunci(narrow, arith.minsi(arith.maxsi(total, scalar(wide, -32768)), scalar(wide, 32767)))

        return elementwise([a, b], narrow, saturated_sum)

    def offload(self, a: ir.Value, b: ir.Value) -> list[ir.Value]:
        return call("vec_add_add", a, b, size(a, 0), into=a)
