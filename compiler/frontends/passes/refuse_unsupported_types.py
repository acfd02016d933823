"""Refuse, at its first use, a type on which LLVM would abort or stall."""

import math
from functools import cache

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find

_LARGEST_VECTOR = 2**14
_WIDEST_INTEGER = 1024


def run(root: ir.Operation) -> None:
    fault_of = cache(_fault)
    for op in find(root, lambda _: True):
        for kind in op.results.types:
            if fault := fault_of(kind):
                raise error_at(op, f"{kind} cannot be compiled: {fault}")


def _fault(kind: ir.Type) -> str | None:
    if isinstance(kind, ir.VectorType) and kind.scalable:
        return "vectors must have a fixed length"
    if isinstance(kind, ir.VectorType) and math.prod(kind.shape) > _LARGEST_VECTOR:
        return f"a vector may have at most {_LARGEST_VECTOR:,} elements"
    if isinstance(kind, ir.ShapedType | ir.ComplexType):
        return _fault(kind.element_type)
    if str(kind).startswith(("f", "tf")) and str(kind) not in ("f16", "f32", "f64"):
        return "floats must be f16, bf16, f32 or f64"
    if isinstance(kind, ir.IntegerType) and kind.width > _WIDEST_INTEGER:
        return f"an integer may have at most {_WIDEST_INTEGER} bits"
    return None
