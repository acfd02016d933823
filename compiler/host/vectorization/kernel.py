"""Writes the loops of a `Plan`, with the sums in registers throughout the reduction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

from systolab.compiler.host.vectorization.plan import Plan
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, memref, scf, vector
from systolab.compiler.ir.indexing import Access, Index, access, identity, loops_in
from systolab.compiler.ir.query import Size, element_type

Point = Mapping[int, ir.Value]
"""The value of each loop that is open."""


@dataclass(frozen=True)
class _Operand:
    value: ir.Value
    subscripts: Access
    step: int


class Kernel:
    """Everything is created at the current insertion point."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._nest = nest = plan.nest
        self._sizes = [nest.size(loop) for loop in range(nest.loop_count)]
        self._inputs = [self._input(position) for position in range(len(nest.inputs))]
        self._output = _Operand(nest.outputs[0], nest.accesses[-1], 1)

    def emit(self) -> None:
        self._for_each(self._plan.outer, {}, self._strips)
        for operand, step in zip(self._inputs, self._plan.steps, strict=True):
            if step is None:
                memref.dealloc(operand.value)

    def _input(self, position: int) -> _Operand:
        value, subscripts, step = self._nest.inputs[position], self._nest.accesses[position], self._plan.steps[position]
        if step is not None:
            return _Operand(value, subscripts, step)
        order = [*(loop for loop in loops_in(subscripts) if loop != self._plan.lane), self._plan.lane]
        shape = [self._sizes[loop] for loop in order]
        declared = [size if isinstance(size, int) else ir.ShapedType.get_dynamic_size() for size in shape]
        kind = ir.MemRefType.get(declared, element_type(value))
        copy = memref.alloc(kind, [size for size in shape if not isinstance(size, int)], [])
        original = access(order.index(loop) for loop in loops_in(subscripts))
        build.generic([(value, original)], (copy, identity(len(order))), lambda element, _: element)
        return _Operand(copy, access(order), 1)

    def _for_each(self, loops: Sequence[int], point: Point, inside: Callable[[Point], None]) -> None:
        if not loops:
            return inside(point)
        first, *rest = loops
        return _loop(0, self._sizes[first], 1, lambda at: self._for_each(rest, {**point, first: at}, inside))

    def _strips(self, point: Point) -> None:
        plan = self._plan
        length = self._sizes[plan.lane]

        def strip(start: ir.Value, count: Size | None = None) -> None:
            self._for_each(plan.inner[:-1], {**point, plan.lane: start}, lambda inner: self._rows(inner, count))

        whole = _rounded_down(length, plan.width)
        _loop(0, whole, plan.width, strip)
        _loop(whole, length, plan.width, lambda start: strip(start, arith.subi(build.index(length), start)))

    def _rows(self, point: Point, count: Size | None) -> None:
        """`count` is the number of lanes to use, if that is not all."""
        if not self._plan.inner:
            self._register_tile(point, [{}], count)
            return
        loop, rows = self._plan.inner[-1], self._plan.rows

        def row_group(first: ir.Value, height: int) -> None:
            self._register_tile(point, [{loop: arith.addi(first, build.index(row))} for row in range(height)], count)

        whole = _rounded_down(self._sizes[loop], rows)
        _loop(0, whole, rows, lambda first: row_group(first, rows))
        _loop(whole, self._sizes[loop], 1, lambda first: row_group(first, 1))

    def _register_tile(self, point: Point, rows: Sequence[Point], count: Size | None) -> None:
        sums = [self._load(self._output, {**point, **row}, count) for row in rows]
        for row, total in zip(rows, self._reduce(self._nest.reduction, point, rows, count, sums), strict=True):
            indices = [_subscript(index, {**point, **row}) for index in self._output.subscripts]
            if count is None:
                vector.store(total, self._output.value, indices)
            else:
                vector.maskedstore(self._output.value, indices, _mask(self._plan.width, count), total)

    def _reduce(
        self, loops: Sequence[int], point: Point, rows: Sequence[Point], count: Size | None, sums: list[ir.Value]
    ) -> list[ir.Value]:
        if loops:
            loop = scf.ForOp(build.index(0), build.index(self._sizes[loops[0]]), build.index(1), sums)
            with ir.InsertionPoint(loop.body):
                inside = {**point, loops[0]: loop.induction_variable}
                scf.YieldOp(self._reduce(loops[1:], inside, rows, count, list(loop.inner_iter_args)))
            return list(loop.results)
        # What the rows load alike, `cse` will load once.
        return [self._step({**point, **row}, count, total) for row, total in zip(rows, sums, strict=True)]

    def _step(self, point: Point, count: Size | None, total: ir.Value) -> ir.Value:
        """The operation's body, on vectors wherever its values differ from lane to lane."""
        *arguments, accumulator = self._nest.body.arguments
        known: dict[ir.Value, ir.Value] = {accumulator: total}
        for argument, operand in zip(arguments, self._inputs, strict=True):
            if any(True for _ in argument.uses):
                known[argument] = self._load(operand, point, count)
        for step in list(self._nest.body.operations)[:-1]:
            operands = [known.get(value, value) for value in step.operands]
            is_vector = any(isinstance(value.type, ir.VectorType) for value in operands)
            operands = [self._spread(value) if is_vector else value for value in operands]
            copy = step.operation.clone()
            for position, value in enumerate(operands):
                copy.operands[position] = value
            if is_vector:
                copy.result.set_type(ir.VectorType.get([self._plan.width], step.result.type))
            known[step.result] = copy.result
        return self._spread(known.get(self._nest.yielded[0], self._nest.yielded[0]))

    def _spread(self, value: ir.Value) -> ir.Value:
        if isinstance(value.type, ir.VectorType):
            return value
        return vector.broadcast(ir.VectorType.get([self._plan.width], value.type), value)

    def _load(self, operand: _Operand, point: Point, count: Size | None) -> ir.Value:
        indices, step = [_subscript(index, point) for index in operand.subscripts], operand.step
        if step == 0:
            return (
                memref.load(operand.value, indices) if isinstance(operand.value.type, ir.MemRefType) else operand.value
            )
        span = (self._plan.width - 1) * step + 1
        kind = ir.VectorType.get([span], element_type(operand.value))
        if count is None:
            loaded = vector.load(kind, operand.value, indices)
        else:
            needed = _subscript(Index(((0, step),), 1 - step), {0: build.index(count)})
            zeros = vector.broadcast(kind, build.scalar(kind.element_type, 0))
            loaded = vector.maskedload(kind, operand.value, indices, _mask(span, needed), zeros)
        return loaded if step == 1 else vector.shuffle(loaded, loaded, list(range(0, span, step)))


def _loop(start: Size, stop: Size, step: int, inside: Callable[[ir.Value], None]) -> None:
    if isinstance(start, int) and isinstance(stop, int) and start >= stop:
        return
    loop = scf.ForOp(build.index(start), build.index(stop), build.index(step))
    with ir.InsertionPoint(loop.body):
        inside(loop.induction_variable)
        scf.YieldOp([])


def _rounded_down(size: Size, multiple: int) -> Size:
    if isinstance(size, int):
        return size - size % multiple
    return arith.subi(size, arith.remui(size, build.index(multiple)))


def _subscript(index: Index, point: Point) -> ir.Value:
    terms = [build.index(build.product([point[loop], step])) for loop, step in index.terms]
    return reduce(arith.addi, terms + [build.index(index.offset)] * (bool(index.offset) or not terms))


def _mask(lanes: int, count: Size) -> ir.Value:
    return vector.create_mask(ir.VectorType.get([lanes], build.integer(1)), [build.index(count)])
