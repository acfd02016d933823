from collections.abc import Sequence
from typing import Literal

from torch_mlir import ir

class CallOp(ir.OpView):
    operands_: ir.OpOperandList
    callee: ir.FlatSymbolRefAttr
    def __init__(
        self,
        calleeOrResults: FuncOp | Sequence[ir.Type],
        argumentsOrCallee: Sequence[ir.Value] | str,
        arguments: Sequence[ir.Value] | None = None,
        *,
        ip: ir.InsertionPoint | None = None,
    ) -> None: ...

class ConstantOp(ir.OpView):
    value: ir.Attribute
    type: ir.Type

class FuncOp(ir.OpView):
    sym_name: ir.StringAttr
    function_type: ir.TypeAttr
    sym_visibility: ir.StringAttr | None
    body: ir.Region
    is_external: bool
    type: ir.FunctionType
    name: ir.StringAttr
    visibility: ir.StringAttr
    entry_block: ir.Block
    arguments: ir.BlockArgumentList
    arg_attrs: ir.ArrayAttr
    result_attrs: ir.ArrayAttr
    def __init__(
        self,
        name: str,
        type: ir.FunctionType | tuple[Sequence[ir.Type], Sequence[ir.Type]],
        *,
        visibility: str | None = None,
        loc: ir.Location | None = None,
        ip: ir.InsertionPoint | Literal[False] | None = None,
    ) -> None: ...
    def add_entry_block(self) -> ir.Block: ...

class ReturnOp(ir.OpView):
    operands_: ir.OpOperandList
    def __init__(self, operands_: Sequence[ir.Value]) -> None: ...
