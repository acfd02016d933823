"""Finds a module's entry function, and reads its signature."""

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.constants import dtype_of
from systolab.compiler.ir.diagnostics import error_at
from systolab.errors import InputError
from systolab.signature import Port, Signature


def choose_entry(module: ir.Module, wanted: str | None, source: str) -> func.FuncOp:
    defined = {f.sym_name.value: f for f in symbols.functions(module.operation) if not f.is_external}
    if not defined:
        raise InputError(f"{source}: error: there is no function to run")
    if wanted is not None:
        if (entry := defined.get(wanted, defined.get(wanted.removeprefix("@")))) is None:
            raise InputError(f"{source}: error: there is no function '{wanted}', only {', '.join(defined)}")
        return entry
    candidates = [name for name, function in defined.items() if symbols.is_public(function)] or list(defined)
    if "main" in candidates:
        return defined["main"]
    if len(candidates) > 1:
        raise InputError(f"{source}: error: there are several functions; choose with --entry: {', '.join(candidates)}")
    return defined[candidates[0]]


def signature_of(entry: func.FuncOp) -> Signature:
    inputs = tuple(_port(entry, f"arg{i}", kind) for i, kind in enumerate(entry.type.inputs))
    results = tuple(_port(entry, f"out{i}", kind) for i, kind in enumerate(entry.type.results))
    return Signature(entry.sym_name.value, inputs, tuple(Port(port.name, port.dtype, port.shape) for port in results))


def _port(entry: func.FuncOp, name: str, kind: ir.Type) -> Port:
    dtype = dtype_of(kind.element_type if isinstance(kind, ir.RankedTensorType | ir.MemRefType) else kind)
    if dtype is None:
        raise error_at(entry, f"{name} is {kind}; only numbers, and ranked tensors and memrefs of them, can be passed")
    if not isinstance(kind, ir.RankedTensorType | ir.MemRefType):
        return Port(name, dtype, (), "scalar")
    shape = tuple(None if kind.is_dynamic_size(length) else length for length in kind.shape)
    if isinstance(kind, ir.RankedTensorType):
        return Port(name, dtype, shape)
    if kind.affine_map == ir.AffineMap.get_identity(kind.rank) and not isinstance(kind.layout, ir.StridedLayoutAttr):
        return Port(name, dtype, shape, "memref")
    try:
        strides, offset = kind.get_strides_and_offset()
    except RuntimeError:
        raise error_at(entry, f"{name} is {kind}, whose layout has no strides") from None
    known = [None if kind.is_dynamic_stride_or_offset(number) else number for number in (*strides, offset)]
    return Port(name, dtype, shape, "memref", tuple(known[:-1]), known[-1] or 0)
