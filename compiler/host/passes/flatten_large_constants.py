"""Retype each large constant of the LLVM dialect as bytes, which LLVM prints and parses far faster than numbers."""

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import array_of, dense_attribute, dtype_of, is_resource
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import body, expect, int_attribute

_LARGE = 256


def run(root: ir.Operation) -> None:
    for op in (op for op in body(root) if op.operation.name == "llvm.mlir.global" and "value" in op.attributes):
        if "struct" in str(op.attributes["global_type"]):
            continue  # Complex numbers, which the bindings cannot fetch.
        value = op.attributes["value"]
        array = array_of(value) if isinstance(getattr(value, "type", None), ir.ShapedType) else None
        if array is None and is_resource(value) and dtype_of(expect(value.type, ir.ShapedType).element_type):
            raise error_at(op, "this constant's resource is missing, was elided in print, or has the wrong length")
        if array is None or array.size < _LARGE:
            continue
        is_zeros = not any(array.strides) and not any(array.flat[0].tobytes())
        if not is_zeros:
            op.attributes["value"] = dense_attribute(np.ascontiguousarray(array).reshape(-1).view(np.int8))
            op.attributes["global_type"] = ir.TypeAttr.get(ir.Type.parse(f"!llvm.array<{array.nbytes} x i8>"))
            alignment = max(64, int_attribute(op, "alignment") if "alignment" in op.attributes else 1)
            op.attributes["alignment"] = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), alignment)
