"""Whether two memrefs may share an element."""

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import producer

_VIEWS = tuple(f"memref.{name}" for name in ("cast", "collapse_shape", "expand_shape", "subview", "transpose"))
_RETYPES = ("memref.view",)
_MOST_WORK = 100_000


def may_overlap(a: ir.Value, b: ir.Value) -> bool:
    """Distinct arguments of the entry are taken to be distinct memory, as the C ABI requires."""
    if not (isinstance(a.type, ir.MemRefType) and isinstance(b.type, ir.MemRefType)):
        return False
    roots = _root(a), _root(b)
    if roots[0] == roots[1]:
        return _layouts_overlap(a.type, b.type)
    if any(map(_has_no_aliases, roots)) and not any(map(producer, roots)):
        return False
    if None not in (owners := {allocation_of(a), allocation_of(b)}):
        return len(owners) == 1
    return bool(a.type.element_type == b.type.element_type) or any(producer(root, *_RETYPES) for root in roots)


def allocation_of(value: ir.Value) -> ir.Value | str | None:
    """What tells a memref's memory from all other memory, if that is known: a value, or a global's name."""
    root = _root(value)
    if found := producer(root, "memref.get_global"):
        return str(found.attributes["name"])
    return root if _is_own_memory(root) else None


def _root(value: ir.Value) -> ir.Value:
    while view := producer(value, *_VIEWS, "memref.reinterpret_cast"):
        value = view.operands[0]
    return value


def _is_own_memory(root: ir.Value) -> bool:
    if producer(root) is not None:
        return producer(root, "memref.alloc", "memref.alloca", "memref.get_global") is not None
    function = root.owner.owner
    return bool(function.operation.name == "func.func" and "sym_visibility" not in function.attributes)


def _has_no_aliases(root: ir.Value) -> bool:
    function = None if producer(root) else root.owner.owner
    if function is None or "arg_attrs" not in function.attributes:
        return False
    return "llvm.noalias" in function.attributes["arg_attrs"][root.arg_number]


def _layouts_overlap(*kinds: ir.MemRefType) -> bool:
    """Two views of one buffer: NumPy solves for a common address without touching memory."""
    views = []
    anchor = np.empty(1, np.int8)
    for kind in kinds:
        strides, offset = kind.get_strides_and_offset()
        if not kind.has_static_shape or any(map(kind.is_dynamic_stride_or_offset, [*strides, offset])):
            return True
        start = np.lib.stride_tricks.as_strided(anchor, [2], [offset])[1:]
        views.append(np.lib.stride_tricks.as_strided(start, kind.shape, strides))
    try:
        return bool(np.shares_memory(views[0], views[1], max_work=_MOST_WORK))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True
