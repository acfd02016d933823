"""The machine on which a nest becomes IR: `scf` loops around the `standalone` operations of its commands."""

from collections.abc import Callable, Iterator

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, scf
from systolab.compiler.ir.polynomial import number, value_of
from systolab.compiler.npu.dialect import commands as npu_commands
from systolab.compiler.npu.scheduling.tiles import Span
from systolab.isa.calls import Command, Reserve
from systolab.isa.machine import Space
from systolab.isa.numbers import Number, least


class Emitter:
    """It builds at the current insertion point, and runs the body of each loop once."""

    def cut(self, length: Number, size: int) -> Iterator[Span]:
        if isinstance(length, int) and length <= size:
            yield Span(0, length)
            return
        loop = scf.ForOp(build.index(0), value_of(length), build.index(size))
        with ir.InsertionPoint(loop.body):
            start = number(loop.induction_variable)
            divides = size == 1 or (isinstance(length, int) and length % size == 0)
            yield Span(start, size if divides else least(length - start, size))
            scf.YieldOp([])

    def when_zero(self, amount: Number, action: Callable[[], None]) -> None:
        if amount == 0:
            action()
        elif not isinstance(amount, int):
            branch = scf.IfOp(arith.cmpi(arith.CmpIPredicate.eq, value_of(amount), build.index(0)))
            with ir.InsertionPoint(branch.then_block):
                action()
                scf.YieldOp([])

    def reserve(self, space: Space, size: int) -> Number:
        return number(npu_commands.emit(Reserve(space=space, size=size)).result)

    def issue(self, command: Command) -> None:
        npu_commands.emit(command)
