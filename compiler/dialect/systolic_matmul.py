"""`standalone.systolic_matmul`: one call of the `tile` accelerator."""

from collections.abc import Iterator

from systolab.compiler.dialect.base import Accesses, Standalone, verifier
from systolab.compiler.ir.bindings import ext, ir
from systolab.target.tile import TileTarget

TILE = TileTarget().dim


class SystolicMatmulOp(Standalone.Operation, name="systolic_matmul", traits=[Accesses(reads=(0, 1, 2), writes=(2,))]):
    """`c += a·b` on one tile of signed bytes, wrapping in 32 bits. The memrefs may have any offset and strides."""

    a: ext.Operand[ir.MemRefType]
    b: ext.Operand[ir.MemRefType]
    c: ext.Operand[ir.MemRefType]

    @verifier
    def verify_region_invariants(self) -> Iterator[str]:
        return tile_faults(*self.operands)


def tile_faults(a: ir.Value, b: ir.Value, c: ir.Value) -> Iterator[str]:
    """Why these are not the operands of one tile."""
    for name, value, element in (("A", a, "i8"), ("B", b, "i8"), ("C", c, "i32")):
        kind = value.type
        if not isinstance(kind, ir.MemRefType) or kind.shape != [TILE, TILE] or str(kind.element_type) != element:
            yield f"needs {name} to be memref<{TILE}x{TILE}x{element}>, but it is {kind}"
        elif not isinstance(kind.layout, ir.StridedLayoutAttr) and kind.affine_map != ir.AffineMap.get_identity(2):
            yield f"needs {name} to have a strided layout, but it is {kind}"
