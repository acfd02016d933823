from collections.abc import Sequence

from torch_mlir import ir

class TransferWriteOp(ir.OpView):
    valueToStore: ir.Value
    base: ir.Value
    indices: ir.OpOperandList
    mask: ir.Value | None
    permutation_map: ir.AffineMapAttr
    in_bounds: ir.ArrayAttr
    def __init__(
        self,
        result: ir.Type | None,
        valueToStore: ir.Value,
        base: ir.Value,
        indices: Sequence[ir.Value],
        permutation_map: ir.AffineMap | ir.AffineMapAttr,
        in_bounds: Sequence[bool] | ir.ArrayAttr,
        *,
        mask: ir.Value | None = ...,
    ) -> None: ...

def broadcast(vector: ir.Type, source: ir.Value) -> ir.Value: ...
def create_mask(result: ir.Type, mask_dim_sizes: Sequence[ir.Value]) -> ir.Value: ...
def extract(
    source: ir.Value, dynamic_position: Sequence[ir.Value], static_position: Sequence[int] | ir.DenseI64ArrayAttr
) -> ir.Value: ...
def insert(
    value_to_store: ir.Value,
    dest: ir.Value,
    dynamic_position: Sequence[ir.Value],
    static_position: Sequence[int] | ir.DenseI64ArrayAttr,
) -> ir.Value: ...
def load(
    result: ir.Type, base: ir.Value, indices: Sequence[ir.Value], *, alignment: int | ir.IntegerAttr | None = ...
) -> ir.Value: ...
def maskedload(
    result: ir.Type,
    base: ir.Value,
    indices: Sequence[ir.Value],
    mask: ir.Value,
    pass_thru: ir.Value,
    *,
    alignment: int | ir.IntegerAttr | None = ...,
) -> ir.Value: ...
def maskedstore(
    base: ir.Value,
    indices: Sequence[ir.Value],
    mask: ir.Value,
    value_to_store: ir.Value,
    *,
    alignment: int | ir.IntegerAttr | None = ...,
) -> ir.OpView: ...
def shuffle(v1: ir.Value, v2: ir.Value, mask: Sequence[int] | ir.DenseI64ArrayAttr) -> ir.Value: ...
def store(
    value_to_store: ir.Value,
    base: ir.Value,
    indices: Sequence[ir.Value],
    *,
    alignment: int | ir.IntegerAttr | None = ...,
) -> ir.OpView: ...
def transfer_read(
    vector: ir.Type,
    base: ir.Value,
    indices: Sequence[ir.Value],
    permutation_map: ir.AffineMap | ir.AffineMapAttr,
    padding: ir.Value,
    in_bounds: Sequence[bool] | ir.ArrayAttr,
    *,
    mask: ir.Value | None = ...,
) -> ir.Value: ...
