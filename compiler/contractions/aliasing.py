"""Whether two memrefs may share an element."""

import numpy as np

from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.ordering import block_of
from systolab.compiler.ir.query import attribute, expect, producer

_VIEWS = (memref.CastOp, memref.CollapseShapeOp, memref.ExpandShapeOp, memref.SubViewOp, memref.TransposeOp)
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
    return bool(a.type.element_type == b.type.element_type) or any(producer(root, memref.ViewOp) for root in roots)


def allocation_of(value: ir.Value) -> ir.Value | str | None:
    """What identifies the allocation behind a memref, if it is known: its defining value, or a global's name."""
    root = _root(value)
    if found := producer(root, memref.GetGlobalOp):
        return str(found.attributes["name"])
    return root if _is_own_memory(root) else None


def _root(value: ir.Value) -> ir.Value:
    while view := producer(value, *_VIEWS, memref.ReinterpretCastOp):
        value = view.operands[0]
    return value


def _is_own_memory(root: ir.Value) -> bool:
    if producer(root) is not None:
        return producer(root, memref.AllocOp, memref.AllocaOp, memref.GetGlobalOp) is not None
    function = block_of(root).owner
    return isinstance(function, func.FuncOp) and "sym_visibility" not in function.attributes


def _has_no_aliases(root: ir.Value) -> bool:
    function = None if producer(root) else block_of(root).owner
    if function is None or "arg_attrs" not in function.attributes:
        return False
    position = expect(root, ir.BlockArgument).arg_number
    return "llvm.noalias" in expect(attribute(function, "arg_attrs", ir.ArrayAttr)[position], ir.DictAttr)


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
