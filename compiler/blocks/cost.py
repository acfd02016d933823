"""The cost model of a block, from the formulas that its plugin gives."""

from collections import Counter
from collections.abc import Callable, Mapping

from systolab.compiler.estimate.facts import Facts
from systolab.compiler.estimate.predictor import DriverWork, Predictor
from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.query import enclosing, expect, string_attribute
from systolab.compiler.ir.symbols import C_FUNCTION

Argument = int | tuple[int, ...]
"""An integer that a driver's function is given, or the shape of a tensor."""


class BlockPredictor(Predictor):
    def __init__(self, name: str, cycles_of: Callable[[str, list[Argument]], int], *, in_place: bool = False) -> None:
        """`cycles_of` takes the name of a function of the driver, and its arguments.

        `in_place` says that the driver copies no tensor.
        """
        self.accelerator, self.operations = name, frozenset()
        self._cycles_of, self._in_place = cycles_of, in_place
        self._cycles: Counter[int] = Counter()

    def step(self, op: ir.OpView, row: int, facts: Facts) -> DriverWork:
        callee = symbols.lookup(enclosing(op, "builtin.module"), expect(op, func.CallOp).callee.value)
        assert callee is not None
        arrays = [value for value in op.operands if isinstance(value.type, ir.ShapedType)]
        arguments: list[Argument] = [
            facts.shape(each) if each in arrays else facts.integer(each) for each in op.operands
        ]
        self._cycles[row] += self._cycles_of(string_attribute(callee, C_FUNCTION), arguments)
        return DriverWork(1, copied_bytes=0 if self._in_place else sum(map(facts.bytes, arrays)))

    def finish(self) -> Mapping[int, Mapping[str, int]]:
        return {row: {"cycles": cycles} for row, cycles in self._cycles.items()}
