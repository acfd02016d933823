from collections.abc import Sequence

from torch_mlir import ir

class AllocOp(ir.OpView):
    dynamicSizes: ir.OpOperandList
    symbolOperands: ir.OpOperandList
    alignment: ir.IntegerAttr | None
    memref: ir.OpResult

class AllocaOp(ir.OpView):
    dynamicSizes: ir.OpOperandList
    symbolOperands: ir.OpOperandList
    alignment: ir.IntegerAttr | None
    memref: ir.OpResult

class CastOp(ir.OpView):
    source: ir.Value
    dest: ir.OpResult

class CopyOp(ir.OpView):
    source: ir.Value
    target: ir.Value

class DeallocOp(ir.OpView):
    memref: ir.Value

class ExpandShapeOp(ir.OpView):
    src: ir.Value
    output_shape: ir.OpOperandList
    reassociation: ir.ArrayAttr
    static_output_shape: ir.DenseI64ArrayAttr

class ExtractStridedMetadataOp(ir.OpView):
    source: ir.Value
    base_buffer: ir.OpResult
    offset: ir.OpResult
    sizes: ir.OpResultList
    strides: ir.OpResultList
    def __init__(self, source: ir.Value) -> None: ...

class GetGlobalOp(ir.OpView):
    name: ir.FlatSymbolRefAttr

class GlobalOp(ir.OpView):
    sym_name: ir.StringAttr
    sym_visibility: ir.StringAttr | None
    type_: ir.TypeAttr
    initial_value: ir.Attribute | None
    constant: bool
    alignment: ir.IntegerAttr | None

class LoadOp(ir.OpView):
    memref: ir.Value
    indices: ir.OpOperandList
    alignment: ir.IntegerAttr | None

class ReinterpretCastOp(ir.OpView):
    source: ir.Value
    offsets: ir.OpOperandList
    sizes: ir.OpOperandList
    strides: ir.OpOperandList
    static_offsets: ir.DenseI64ArrayAttr
    static_sizes: ir.DenseI64ArrayAttr
    static_strides: ir.DenseI64ArrayAttr

class ReshapeOp(ir.OpView):
    source: ir.Value
    shape: ir.Value

class StoreOp(ir.OpView):
    value: ir.Value
    memref: ir.Value
    indices: ir.OpOperandList
    alignment: ir.IntegerAttr | None

class SubViewOp(ir.OpView):
    source: ir.Value
    offsets: ir.OpOperandList
    sizes: ir.OpOperandList
    strides: ir.OpOperandList
    static_offsets: ir.DenseI64ArrayAttr
    static_sizes: ir.DenseI64ArrayAttr
    static_strides: ir.DenseI64ArrayAttr

class ViewOp(ir.OpView):
    source: ir.Value
    byte_shift: ir.Value
    sizes: ir.OpOperandList

def alloc(
    memref: ir.Type,
    dynamic_sizes: Sequence[ir.Value],
    symbol_operands: Sequence[ir.Value],
    *,
    alignment: int | ir.IntegerAttr | None = ...,
) -> ir.Value: ...
def cast(dest: ir.Type, source: ir.Value) -> ir.Value: ...
def copy(source: ir.Value, target: ir.Value) -> ir.OpView: ...
def dealloc(memref: ir.Value) -> ir.OpView: ...
def dim(source: ir.Value, index: ir.Value) -> ir.Value: ...
def extract_aligned_pointer_as_index(source: ir.Value) -> ir.Value: ...
def get_global(result: ir.Type, name: str) -> ir.Value: ...
def view(result: ir.Type, source: ir.Value, byte_shift: ir.Value, sizes: Sequence[ir.Value]) -> ir.Value: ...
def load(
    memref: ir.Value, indices: Sequence[ir.Value], *, alignment: int | ir.IntegerAttr | None = ...
) -> ir.Value: ...
def store(
    value: ir.Value, memref: ir.Value, indices: Sequence[ir.Value], *, alignment: int | ir.IntegerAttr | None = ...
) -> ir.OpView: ...
def expand_shape(
    result: ir.Type,
    src: ir.Value,
    reassociation: ir.ArrayAttr,
    output_shape: Sequence[ir.Value],
    static_output_shape: Sequence[int],
) -> ir.Value: ...

class CollapseShapeOp(ir.OpView): ...
class TransposeOp(ir.OpView): ...
