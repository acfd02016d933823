"""Which memory the host's operations read and write, in a bufferized function of one block."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from systolab.compiler.host.footprint import HOLDS
from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.query import enclosing, find, integers_of, producer, string_attribute
from systolab.compiler.npu.dialect.layers import CopyInOp, CopyOutOp

_RESHAPES = frozenset(f"memref.{name}" for name in ("cast", "collapse_shape", "expand_shape", "reshape"))
VIEWS = _RESHAPES | {
    f"memref.{name}" for name in ("extract_strided_metadata", "reinterpret_cast", "subview", "transpose", "view")
}
_NO_ACCESS = VIEWS | {"memref.dealloc", "memref.dim"}
_READERS = frozenset(["memref.load", "affine.load", "vector.load", "vector.transfer_read", CopyInOp.OPERATION_NAME])
_LEAKS = frozenset(["memref.extract_aligned_pointer_as_index", "builtin.unrealized_conversion_cast"])


class Access(NamedTuple):
    position: int
    """Of the operation in the function's block that is or holds the access."""
    writes: bool


class HostAccesses:
    """A root is a memref that is no view of another: an argument, an allocation, a global, or an unknown one."""

    def __init__(self, function: func.FuncOp, operations: Sequence[ir.OpView]) -> None:
        self.arguments = list(function.arguments)
        self.of: defaultdict[ir.Value, list[Access]] = defaultdict(list)
        """By root, in order."""
        self.escaped: set[ir.Value] = set()
        """The roots that may also be reached through an unknown one."""
        self.unknown: list[Access] = []
        """Those to memory that is neither an argument, nor the function's own, nor constant."""
        symbols = find(enclosing(function, "builtin.module"), memref.GlobalOp)
        self._constants = {string_attribute(op, "sym_name"): op for op in symbols if "constant" in op.attributes}
        self._has_variables = any("constant" not in op.attributes and HOLDS not in op.attributes for op in symbols)
        for position, outer in enumerate(operations):
            for op in find(outer, lambda name: name not in _NO_ACCESS):
                self._note(op, position)

    def constant_behind(self, buffer: ir.Value) -> memref.GlobalOp | None:
        """The constant of which `buffer` is the whole."""
        root = whole_root(buffer)
        found = producer(root, memref.GetGlobalOp) if root else None
        return self._constants.get(found.name.value) if found else None

    def own_root(self, buffer: ir.Value) -> ir.Value | None:
        """The allocation of which `buffer` is the whole, if every access to it is known."""
        root = whole_root(buffer)
        return root if root and is_allocation(root) and root not in self.escaped else None

    def argument_behind(self, buffer: ir.Value) -> ir.Value | None:
        root = whole_root(buffer)
        return root if root and root in self.arguments else None

    def to_callers_memory(self) -> list[Access]:
        """The accesses that may touch an argument, since a caller may pass one buffer for several."""
        return [*self.unknown, *(access for argument in self.arguments for access in self.of[argument])]

    def _note(self, op: ir.OpView, position: int) -> None:
        name = op.operation.name
        if name == "func.call" and self._has_variables:
            self.unknown.append(Access(position, True))
        passes_on = name in _LEAKS or name.endswith((".yield", ".return", ".condition"))
        passes_on = passes_on or any(_is_memref(result) for result in op.results)
        for index, operand in enumerate(op.operands):
            if not _is_memref(operand):
                continue
            root, access = root_of(operand), Access(position, _writes(op, index))
            self.of[root].append(access)
            if passes_on or (name.endswith(".store") and index == 0):
                self.escaped.add(root)
            found = producer(root, memref.GetGlobalOp)
            if not (root in self.arguments or is_allocation(root) or (found and found.name.value in self._constants)):
                self.unknown.append(access)


def root_of(buffer: ir.Value) -> ir.Value:
    while view := producer(buffer, *VIEWS):
        buffer = view.operands[0]
    return buffer


def whole_root(buffer: ir.Value) -> ir.Value | None:
    """The root that has the same bytes as `buffer`, in the same order."""
    while view := producer(buffer, *_RESHAPES):
        buffer = view.operands[0]
    return buffer if is_dense(buffer) and not producer(buffer, *VIEWS) else None


def is_dense(buffer: ir.Value) -> bool:
    """Whether it has a static shape and the identity layout."""
    kind = buffer.type
    if not isinstance(kind, ir.MemRefType) or not kind.has_static_shape:
        return False
    return kind == ir.MemRefType.get(kind.shape, kind.element_type)


def is_allocation(root: ir.Value) -> bool:
    return producer(root, "memref.alloc", "memref.alloca") is not None


def _is_memref(value: ir.Value) -> bool:
    return isinstance(value.type, ir.MemRefType | ir.UnrankedMemRefType)


def _writes(op: ir.OpView, index: int) -> bool:
    """Whether an operation may write one of its operands."""
    name = op.operation.name
    if name in ("memref.copy", CopyOutOp.OPERATION_NAME, "linalg.transpose", "linalg.broadcast"):
        return index == 1
    if name.startswith("linalg.") and "operandSegmentSizes" in op.attributes:
        return index >= integers_of(op.attributes["operandSegmentSizes"])[0]
    return name not in _READERS
