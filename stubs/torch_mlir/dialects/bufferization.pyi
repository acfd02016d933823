from collections.abc import Sequence

from torch_mlir import ir

class AllocTensorOp(ir.OpView):
    dynamic_sizes: ir.OpOperandList
    copy: ir.Value | None
    size_hint: ir.Value | None
    memory_space: ir.Attribute | None
    def __init__(
        self,
        result: ir.Type,
        dynamic_sizes: Sequence[ir.Value],
        *,
        copy: ir.Value | None = ...,
        size_hint: ir.Value | None = ...,
        memory_space: object = ...,
    ) -> None: ...

class CloneOp(ir.OpView):
    input: ir.Value
    output: ir.OpResult

class MaterializeInDestinationOp(ir.OpView):
    source: ir.Value
    dest: ir.Value
    restrict: bool
    writable: bool

class ToBufferOp(ir.OpView):
    tensor: ir.Value
    read_only: bool
    buffer: ir.OpResult

class ToTensorOp(ir.OpView):
    buffer: ir.Value
    restrict: bool
    writable: bool

def materialize_in_destination(
    result: ir.Type | None,
    source: ir.Value,
    dest: ir.Value,
    *,
    restrict: bool | None = ...,
    writable: bool | None = ...,
) -> ir.Value | ir.OpView: ...
def to_buffer(buffer: ir.Type, tensor: ir.Value, *, read_only: bool | None = ...) -> ir.Value: ...
def to_tensor(
    result: ir.Type, buffer: ir.Value, *, restrict: bool | None = ..., writable: bool | None = ...
) -> ir.Value: ...
