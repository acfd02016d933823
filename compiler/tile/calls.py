"""The calls that a pair of Transform schedules makes of one matmul, and the operands that repeat among them.

The schedules are applied to a matmul of the given size, and the resulting loops are followed with no data. A tile is
known by the position of its first element in its matrix. The steps of a tiled loop are alike except for the last,
so at most four of them are followed, however large the matrices are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from systolab.compiler.estimate.evaluation import evaluate
from systolab.compiler.estimate.facts import Facts, Unknown
from systolab.compiler.ir.bindings import ir, scf, tensor
from systolab.compiler.ir.query import body
from systolab.compiler.pass_manager import Step, run_passes

Position = tuple[int, ...]

_MATMUL = """
func.func @f(%a: tensor<{m}x{k}xi8>, %b: tensor<{k}x{n}xi8>, %c: tensor<{m}x{n}xi32>) -> tensor<{m}x{n}xi32> {{
  %d = linalg.matmul ins(%a, %b : tensor<{m}x{k}xi8>, tensor<{k}x{n}xi8>) outs(%c : tensor<{m}x{n}xi32>)
    -> tensor<{m}x{n}xi32>
  return %d : tensor<{m}x{n}xi32>
}}"""
_PLACED_LIKE_OPERAND = {
    "tensor.pad": 0,
    "tensor.cast": 0,
    "linalg.copy": 0,
    "tensor.insert_slice": 1,
    "linalg.matmul": 2,
}


@dataclass(frozen=True)
class Calls:
    """A sequence of calls. Each triple has an entry for A, B and C."""

    count: int = 0
    repeats: tuple[int, ...] = (0, 0, 0)
    """The calls whose tile is that of the call before."""
    first: tuple[Position, ...] = ()
    last: tuple[Position, ...] = ()

    def then(self, other: "Calls") -> "Calls":
        if not self.count or not other.count:
            return self if self.count else other
        pairs = zip(self.repeats, other.repeats, self.last, other.first, strict=True)
        repeats = tuple(mine + theirs + (last == first) for mine, theirs, last, first in pairs)
        return Calls(self.count + other.count, repeats, self.first, other.last)


def calls_of(m: int, n: int, k: int, schedules: list[Step], dim: int) -> Calls:
    """Raises `Unknown` if the schedules leave anything but loops over slices that are `dim` elements square."""
    module = ir.Module.parse(_MATMUL.format(m=m, n=n, k=k)).operation
    run_passes(module, *schedules, "scf-forall-to-for, lower-affine", verify=False)
    block = body(body(module).operations[0])
    return _Walk(dict.fromkeys(block.arguments, (0, 0)), dim).block(block)


class _Walk:
    def __init__(self, positions: dict[ir.Value, Position], dim: int) -> None:
        self.positions, self.dim, self.facts = positions, dim, Facts()

    def block(self, block: ir.Block) -> Calls:
        return reduce(Calls.then, map(self._operation, block), Calls())

    def _operation(self, op: ir.OpView) -> Calls:
        if isinstance(op, scf.ForOp):
            return self._loop(op)
        name = op.operation.name
        if name.startswith("scf.") and op.regions:
            raise Unknown
        evaluate(op, self.facts)
        if isinstance(op, tensor.ExtractSliceOp) and op.source in self.positions:
            offsets = self.facts.completed(op.static_offsets, op.offsets)
            self.positions[op.result] = tuple(map(sum, zip(self.positions[op.source], offsets, strict=False)))
        elif name in _PLACED_LIKE_OPERAND:
            self._place([op.result], [op.operands[_PLACED_LIKE_OPERAND[name]]])
        if name != "linalg.matmul":
            return Calls()
        if any(tile not in self.positions or self.facts.shape(tile) != (self.dim, self.dim) for tile in op.operands):
            raise Unknown
        tiles = tuple(self.positions[tile] for tile in op.operands)
        return Calls(1, first=tiles, last=tiles)

    def _loop(self, loop: scf.ForOp) -> Calls:
        steps = range(*(self.facts.integer(bound) for bound in list(loop.operands)[:3]))
        inits = list(loop.operands)[3:]

        def step(number: int) -> Calls:
            self.facts.bind(loop.body.arguments, [number, *self.facts.all(inits)])
            self._place(list(loop.body.arguments)[1:], inits)
            return self.block(loop.body)

        if len(steps) <= 4:
            calls = reduce(Calls.then, map(step, steps), Calls())
        else:
            first, second, second_last, last = (step(steps[i]) for i in (0, 1, -2, -1))
            if len({(each.count, each.repeats) for each in (first, second, second_last)}) > 1:
                raise Unknown
            further = len(steps) - 2
            pairs = zip(first.repeats, first.then(second).repeats, strict=True)
            repeats = tuple(one + further * (two - one) for one, two in pairs)
            calls = Calls(first.count * (further + 1), repeats, first.first, second_last.last).then(last)
        self.facts.bind(loop.results, self.facts.all(inits))
        self._place(list(loop.results), inits)
        return calls

    def _place(self, values: Sequence[ir.Value], sources: Sequence[ir.Value]) -> None:
        known = [(value, source) for value, source in zip(values, sources, strict=True) if source in self.positions]
        self.positions |= {value: self.positions[source] for value, source in known}
