"""Replace elementwise linalg operations that lead from one tensor of bytes to another by a `standalone.lookup`.

The values between them may have any type. MLIR's constant folding computes each entry, so the table has the bits that
the host would give. An operation that has been given a reason to stay on the host is left there.
"""

from dataclasses import dataclass, field
from typing import cast

import numpy as np

from systolab.compiler.dialect.lookup import ENTRIES, Lookup, every_byte
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, func, ir, passmanager
from systolab.compiler.ir.constants import constant_array, constant_int
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.origin import origin_of
from systolab.compiler.ir.query import element_type, expect, find, producer, shaped_type, static_shape, users
from systolab.compiler.ir.structured import Structured
from systolab.signature import Array

_MOST_STEPS = 200
"""Each scalar operation is folded 256 times, so this limits the compile time."""


def run(root: ir.Operation) -> None:
    # The last operation of a chain comes first, and leaves those before it without users.
    for op in reversed(find(root, lambda name: name.startswith("linalg."))):
        if len(op.results) != 1 or not _holds_bytes(op.results[0]) or not _is_needed(op.results[0]):
            continue
        chain = _Chain()
        if chain.add(op.results[0], is_result=True) and chain.source is not None and chain.steps:
            with working_on(op):
                if (table := chain.table()) is not None:
                    with ir.InsertionPoint(op), op.location:
                        op.results[0].replace_all_uses_with(Lookup(chain.source, table).emit())
    for op in reversed(find(root, lambda name: name.startswith("linalg."))):
        if len(op.results) == 1 and not users(op.results[0]) and _elementwise(op.results[0]):
            op.erase()


@dataclass
class _Chain:
    """Elementwise operations in order, and the one tensor from which they compute."""

    nests: dict[ir.Value, Structured] = field(default_factory=dict)
    source: ir.Value | None = None
    steps: int = 0

    def add(self, value: ir.Value, is_result: bool = False) -> bool:
        """Whether `value` is a function of the source. Bytes are the source if they may be needed in memory anyway."""
        if value in self.nests or value in {self.source} or _uniform(value) is not None:
            return True
        nest = _elementwise(value)
        if nest is None or (_holds_bytes(value) and not is_result):
            return self._add_bytes(value, nest)
        return self._add_nest(value, nest)

    def _add_bytes(self, value: ir.Value, nest: Structured | None) -> bool:
        if nest is not None and len(users(value)) == 1:
            longer = _Chain(dict(self.nests), self.source, self.steps)
            if longer._add_nest(value, nest):
                self.nests, self.source, self.steps = longer.nests, longer.source, longer.steps
                return True
        if self.source is not None or not _holds_bytes(value):
            return False
        self.source = value
        return True

    def _add_nest(self, value: ir.Value, nest: Structured) -> bool:
        self.steps += max(len(nest.body.operations) - 1, len(self.nests) > 0)
        if self.steps > _MOST_STEPS or len(self.nests) > _MOST_STEPS or not all(map(self.add, _read(nest))):
            return False
        self.nests[value] = nest
        return True

    def table(self) -> Array | None:
        """None unless every entry folds to a constant."""
        with ir.Location.unknown():
            module, byte = ir.Module.create(), build.integer(8)
            kind = ir.FunctionType.get([], [byte] * ENTRIES)
            block = func.FuncOp("table", kind, ip=ir.InsertionPoint(module.body)).add_entry_block()
            with ir.InsertionPoint(block):
                known = self._constants()
                end = func.ReturnOp([self._entry(build.scalar(byte, n), known) for n in every_byte(unsigned=False)])
        passmanager.PassManager.parse("builtin.module(canonicalize)").run(module.operation)
        entries = [constant_int(value) for value in end.operands]
        return None if None in entries else np.array(entries, np.int8)

    def _constants(self) -> dict[ir.Value, ir.Value]:
        """A copy of each constant that a body uses, and one element of each uniform operand."""
        known = {}
        for nest in self.nests.values():
            for value in _captured(nest):
                known[value] = build.replay([expect(value.owner, ir.OpView)], {}, value)
            for value in _read(nest):
                if (number := _uniform(value)) is not None:
                    known[value] = build.scalar(element_type(value), number)
        return known

    def _entry(self, byte: ir.Value, constants: dict[ir.Value, ir.Value]) -> ir.Value:
        assert self.source is not None
        known, result = constants | {self.source: byte}, byte
        for value, nest in self.nests.items():
            pairs = zip(nest.body.arguments, nest.inputs, strict=False)
            arguments = {argument: known[operand] for argument, operand in pairs if operand in known}
            result = known[value] = build.replay(list(nest.body.operations)[:-1], known | arguments, nest.yielded[0])
        return result


def _elementwise(value: ir.Value) -> Structured | None:
    """The operation that computes each element of `value` from constants and from elements in the same place."""
    nest = Structured.of(producer(value))
    if nest is None or len(nest.op.results) != 1 or nest.reduction or origin_of(nest.op).reason:
        return None
    arguments = list(nest.body.arguments)
    if len(arguments) != len(nest.op.operands) or users(arguments[-1]):
        return None
    steps = list(nest.body.operations)[:-1]
    if any(step.regions or not step.operation.name.startswith(("arith.", "math.", "tensor.extract")) for step in steps):
        return None
    if not all(producer(outer, arith.ConstantOp) for outer in _captured(nest)):
        return None
    shape, written = static_shape(value), nest.accesses[-1]
    for operand, at in zip(nest.inputs, nest.accesses, strict=False):
        if operand in _read(nest) and _uniform(operand) is None:
            moves = any(here != there and n != 1 for here, there, n in zip(at, written, shape, strict=False))
            if static_shape(operand) != shape or moves:
                return None
    return nest


def _read(nest: Structured) -> list[ir.Value]:
    return [value for value, argument in zip(nest.inputs, nest.body.arguments, strict=False) if users(argument)]


def _captured(nest: Structured) -> set[ir.Value]:
    """The values from outside that a body uses."""
    steps = list(nest.body.operations)
    inner = {*nest.body.arguments, *(result for step in steps for result in step.results)}
    return {operand for step in steps for operand in step.operands} - inner


def _uniform(value: ir.Value) -> float | None:
    array = constant_array(value)
    if array is None or not array.size or array.dtype.kind not in "iuf" or (array != array.flat[0]).any():
        return None
    return cast(float, array.item(0))


def _holds_bytes(value: ir.Value) -> bool:
    if not isinstance(value.type, ir.RankedTensorType) or not shaped_type(value).has_static_shape:
        return False
    return str(element_type(value)) == "i8" and 0 not in static_shape(value)


def _is_needed(value: ir.Value) -> bool:
    """Whether anything uses it but elementwise operations that nothing needs."""
    pending, seen = [value], {value}
    while pending:
        for user in users(pending.pop()):
            if len(user.results) != 1 or not user.operation.name.startswith("linalg."):
                return True
            if user.results[0] not in seen:
                seen.add(user.results[0])
                pending.append(user.results[0])
    return False
