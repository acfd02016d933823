"""Works out the memory that a call of the entry needs beyond the program's image, for firmware that must reserve it."""

from collections.abc import Sequence
from dataclasses import dataclass

from systolab.compiler.host.memory import size_of
from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.query import attribute, find, int_attribute, memref_type, string_attribute

_LINE = 64
"""The alignment of the runtime's buffers, and the size of each of their two headers."""
_VIEWS = "memref.cast", "memref.extract_strided_metadata", "memref.reinterpret_cast"

Call = tuple[str, tuple[int | None, ...]]
"""The name of an external function, and those of its arguments that are constant integers."""
_Block = tuple[int, int]


@dataclass(frozen=True)
class WorkingMemory:
    heap: int | None
    """None if it depends on sizes that only a run knows, or on a recursion's depth."""
    stack_buffers: int
    calls: tuple[Call, ...]
    """From these, an accelerator can tell what its driver allocates."""


def measure(module: ir.Operation) -> WorkingMemory:
    """On bufferized IR. It goes once through each loop and through both sides of each branch."""
    walk = _Walk(module)
    for wrapper in filter(symbols.is_wrapper, symbols.functions(module)):
        walk.call(wrapper, [])
    stack = sum(size_of(op.memref.type) + _LINE for op in find(module, memref.AllocaOp))
    return WorkingMemory(walk.peak if walk.is_known else None, stack, tuple(walk.calls))


class _Walk:
    """Places buffers as runtime/core/first_fit.h does. One whose release cannot be traced to it is never released."""

    def __init__(self, module: ir.Operation) -> None:
        self.peak, self.is_known = 0, True
        self.calls: list[Call] = []
        self._functions = {string_attribute(each, "sym_name"): each for each in symbols.functions(module)}
        self._live: set[_Block] = set()
        self._active: list[func.FuncOp] = []

    def call(self, function: func.FuncOp, arguments: Sequence[_Block | None]) -> list[_Block | None]:
        """Returns the block of each result that has one."""
        if function in self._active:
            self.is_known = False
            return []
        self._active.append(function)
        blocks: dict[ir.Value, _Block | None] = dict(
            zip(function.regions[0].blocks[0].arguments, arguments, strict=False)
        )
        results: list[_Block | None] = []
        for op in find(function, lambda name: name.startswith(("memref.", "func."))):
            if isinstance(op, memref.AllocOp):
                blocks[op.memref] = self._allocate(op)
            elif isinstance(op, memref.DeallocOp):
                self._live -= {blocks.get(op.memref)}
            elif op.operation.name in _VIEWS:
                blocks[op.results[0]] = blocks.get(op.operands[0])
            elif op.operation.name == "func.return":
                results = [blocks.get(value) for value in op.operands]
            elif op.operation.name == "func.call":
                returned = self._follow(op, [blocks.get(value) for value in op.operands])
                blocks.update(zip(op.results, returned, strict=False))
            elif op.operation.name == "func.call_indirect":
                self.is_known = False
        self._active.pop()
        return results

    def _follow(self, op: ir.OpView, arguments: Sequence[_Block | None]) -> list[_Block | None]:
        name = attribute(op, "callee", ir.FlatSymbolRefAttr).value
        if len(self._functions[name].regions[0].blocks):
            return self.call(self._functions[name], arguments)
        self.calls.append((name, tuple(map(_constant, op.operands))))
        self.is_known &= name != "systolab_size_result"
        return []

    def _allocate(self, op: memref.AllocOp) -> _Block:
        self.is_known &= memref_type(op.memref).has_static_shape
        asked = size_of(op.memref.type) + (int_attribute(op, "alignment") if "alignment" in op.attributes else 0)
        size, start = (asked // _LINE + 3) * _LINE, 0
        for begin, end in sorted(self._live):
            if start + size <= begin:
                break
            start = end
        self._live.add(block := (start, start + size))
        self.peak = max(self.peak, start + size)
        return block


def _constant(value: ir.Value) -> int | None:
    op = value.owner
    if isinstance(op, ir.Block) or op.operation.name != "arith.constant":
        return None
    return number.value if isinstance(number := op.attributes["value"], ir.IntegerAttr) else None
