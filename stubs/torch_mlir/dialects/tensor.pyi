from collections.abc import Sequence

from torch_mlir import ir

class BitcastOp(ir.OpView):
    source: ir.Value
    dest: ir.OpResult

class CastOp(ir.OpView):
    source: ir.Value
    dest: ir.OpResult

class CollapseShapeOp(ir.OpView):
    src: ir.Value
    reassociation: ir.ArrayAttr

class ConcatOp(ir.OpView):
    inputs: ir.OpOperandList
    dim: ir.IntegerAttr

class EmptyOp(ir.OpView):
    dynamicSizes: ir.OpOperandList
    def __init__(
        self, sizes: Sequence[ir.Value | int], element_type: ir.Type, *, encoding: ir.Attribute | None = ...
    ) -> None: ...

class ExpandShapeOp(ir.OpView):
    src: ir.Value
    output_shape: ir.OpOperandList
    reassociation: ir.ArrayAttr
    static_output_shape: ir.DenseI64ArrayAttr

class ExtractOp(ir.OpView):
    tensor: ir.Value
    indices: ir.OpOperandList

class ExtractSliceOp(ir.OpView):
    source: ir.Value
    offsets: ir.OpOperandList
    sizes: ir.OpOperandList
    strides: ir.OpOperandList
    static_offsets: ir.DenseI64ArrayAttr
    static_sizes: ir.DenseI64ArrayAttr
    static_strides: ir.DenseI64ArrayAttr

class FromElementsOp(ir.OpView):
    elements: ir.OpOperandList

class GenerateOp(ir.OpView):
    dynamicExtents: ir.OpOperandList
    body: ir.Region

class InsertOp(ir.OpView):
    scalar: ir.Value
    dest: ir.Value
    indices: ir.OpOperandList

class InsertSliceOp(ir.OpView):
    source: ir.Value
    dest: ir.Value
    offsets: ir.OpOperandList
    sizes: ir.OpOperandList
    strides: ir.OpOperandList
    static_offsets: ir.DenseI64ArrayAttr
    static_sizes: ir.DenseI64ArrayAttr
    static_strides: ir.DenseI64ArrayAttr

class PadOp(ir.OpView):
    source: ir.Value
    low: ir.OpOperandList
    high: ir.OpOperandList
    static_low: ir.DenseI64ArrayAttr
    static_high: ir.DenseI64ArrayAttr
    nofold: bool
    region: ir.Region
    def __init__(
        self,
        result: ir.Type,
        source: ir.Value,
        low: Sequence[ir.Value],
        high: Sequence[ir.Value],
        static_low: Sequence[int] | ir.DenseI64ArrayAttr,
        static_high: Sequence[int] | ir.DenseI64ArrayAttr,
        *,
        nofold: bool | None = ...,
    ) -> None: ...

class ReshapeOp(ir.OpView):
    source: ir.Value
    shape: ir.Value

class SplatOp(ir.OpView):
    input: ir.Value
    dynamicSizes: ir.OpOperandList
    aggregate: ir.OpResult

class YieldOp(ir.OpView):
    value: ir.Value
    def __init__(self, value: ir.Value) -> None: ...

def cast(dest: ir.Type, source: ir.Value) -> ir.Value: ...
def collapse_shape(
    result: ir.Type, src: ir.Value, reassociation: Sequence[Sequence[int]] | ir.ArrayAttr
) -> ir.Value: ...
def dim(source: ir.Value, index: ir.Value) -> ir.Value: ...
def empty(
    sizes: Sequence[ir.Value | int], element_type: ir.Type, *, encoding: ir.Attribute | None = ...
) -> ir.Value: ...
def expand_shape(
    result: ir.Type,
    src: ir.Value,
    reassociation: Sequence[Sequence[int]] | ir.ArrayAttr,
    output_shape: Sequence[ir.Value],
    static_output_shape: Sequence[int] | ir.DenseI64ArrayAttr,
) -> ir.Value: ...
def extract(tensor: ir.Value, indices: Sequence[ir.Value]) -> ir.Value: ...
def extract_slice(
    result: ir.Type,
    source: ir.Value,
    offsets: Sequence[ir.Value],
    sizes: Sequence[ir.Value],
    strides: Sequence[ir.Value],
    static_offsets: Sequence[int] | ir.DenseI64ArrayAttr,
    static_sizes: Sequence[int] | ir.DenseI64ArrayAttr,
    static_strides: Sequence[int] | ir.DenseI64ArrayAttr,
) -> ir.Value: ...
def from_elements(result: ir.Type, elements: Sequence[ir.Value]) -> ir.Value: ...
def insert(scalar: ir.Value, dest: ir.Value, indices: Sequence[ir.Value]) -> ir.Value: ...
def insert_slice(
    source: ir.Value,
    dest: ir.Value,
    offsets: Sequence[ir.Value],
    sizes: Sequence[ir.Value],
    strides: Sequence[ir.Value],
    static_offsets: Sequence[int] | ir.DenseI64ArrayAttr,
    static_sizes: Sequence[int] | ir.DenseI64ArrayAttr,
    static_strides: Sequence[int] | ir.DenseI64ArrayAttr,
) -> ir.Value: ...
