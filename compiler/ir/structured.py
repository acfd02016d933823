"""Any structured linalg operation, named or generic, seen as loops, subscripts and a body."""

from dataclasses import dataclass

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, linalg_interfaces
from systolab.compiler.ir.indexing import Access, from_map, loops_in
from systolab.compiler.ir.query import Size, body, producer, replace_op, static_shape, terminator


@dataclass(frozen=True)
class Structured:
    op: ir.OpView
    accesses: tuple[Access, ...]
    """One for each operand: the inputs, then the outputs."""
    loop_count: int

    @staticmethod
    def of(op: ir.OpView | None) -> "Structured | None":
        """None unless `op` is a structured operation whose subscripts are all linear."""
        if op is None or not op.operation.name.startswith("linalg.") or not op.regions:
            return None
        maps = linalg_interfaces.get_indexing_maps(op) or ()
        accesses = [from_map(attribute) for attribute in maps]
        if not accesses or None in accesses:
            return None
        return Structured(op, tuple(found for found in accesses if found is not None), maps[0].value.n_dims)

    @property
    def body(self) -> ir.Block:
        return body(self.op)

    @property
    def inputs(self) -> list[ir.Value]:
        return list(self.op.operands)[: -len(self.yielded)]

    @property
    def outputs(self) -> list[ir.Value]:
        return list(self.op.operands)[-len(self.yielded) :]

    @property
    def yielded(self) -> list[ir.Value]:
        return list(terminator(self.body).operands)

    @property
    def reduction(self) -> list[int]:
        """The reduction loops: those that do not index the last output."""
        return [loop for loop in range(self.loop_count) if loop not in loops_in(self.accesses[-1])]

    def axes_of(self, loop: int) -> list[tuple[int, int]]:
        """The (operand, axis) pairs that are exactly as long as a loop, static ones first."""
        pairs = [(i, axis) for i, at in enumerate(self.accesses) for axis, index in enumerate(at) if index.loop == loop]
        return sorted(pairs, key=lambda pair: static_shape(self.op.operands[pair[0]])[pair[1]] is None)

    def size(self, loop: int) -> Size:
        """A loop's length. For a dynamic one this creates operations."""
        operand, axis = self.axes_of(loop)[0]
        return build.size(self.op.operands[operand], axis)

    def addend(self, output: int) -> ir.Value | None:
        """`x`, if the body yields `accumulator + x` for this output."""
        add = producer(self.yielded[output], arith.AddIOp, arith.AddFOp)
        accumulator = self.body.arguments[len(self.inputs) + output]
        if add is None or accumulator not in list(add.operands) or add.lhs == add.rhs:
            return None
        return add.rhs if add.lhs == accumulator else add.lhs

    def sums_products(self) -> int:
        """How many of the outputs accumulate a product. An elementwise multiply-add does not count."""
        if len(self.body.arguments) != len(self.op.operands):
            return 0
        if not self.reduction and any(len(loops_in(at)) == self.loop_count for at in self.accesses[: len(self.inputs)]):
            return 0
        return sum(_is_product(self.addend(output)) for output in range(len(self.outputs)))

    def macs(self) -> Size | None:
        count = self.sums_products()
        return build.product([count, *map(self.size, range(self.loop_count))]) if count else None


def generalize(op: ir.OpView) -> None:
    """Replace a named operation by the `linalg.generic` that it stands for."""
    nest = Structured.of(op)
    assert nest is not None, "named operations have linear subscripts"
    operands = list(zip(op.operands, nest.accesses, strict=True))

    def compute(*arguments: ir.Value) -> ir.Value:
        steps = list(nest.body.operations)[:-1]
        return build.replay(steps, dict(zip(nest.body.arguments, arguments, strict=True)), nest.yielded[0])

    with ir.InsertionPoint(op), op.location:
        result = build.generic(operands[:-1], operands[-1], compute)
    replace_op(op, *([result] if op.results else []))


def _is_product(value: ir.Value | None) -> bool:
    while value is not None and (cast := producer(value, arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp, arith.ExtFOp)):
        value = cast.operands[0]
    product = None if value is None else producer(value, arith.MulIOp, arith.MulFOp)
    return product is not None and not any(producer(factor, arith.ConstantOp) for factor in product.operands)
