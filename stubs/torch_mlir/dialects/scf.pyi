from collections.abc import Sequence

from torch_mlir import ir

class ConditionOp(ir.OpView):
    condition: ir.Value
    args: ir.OpOperandList
    def __init__(self, condition: ir.Value, args: Sequence[ir.Value]) -> None: ...

class ExecuteRegionOp(ir.OpView):
    region: ir.Region

class ForOp(ir.OpView):
    lowerBound: ir.Value
    upperBound: ir.Value
    step: ir.Value
    initArgs: ir.OpOperandList
    unsignedCmp: bool
    results_: ir.OpResultList
    region: ir.Region
    body: ir.Block
    induction_variable: ir.BlockArgument
    inner_iter_args: ir.BlockArgumentList
    def __init__(
        self,
        lower_bound: ir.Value | int,
        upper_bound: ir.Value | int,
        step: ir.Value | int,
        iter_args: Sequence[ir.Value] | None = None,
    ) -> None: ...

class ForallOp(ir.OpView):
    dynamicLowerBound: ir.OpOperandList
    dynamicUpperBound: ir.OpOperandList
    dynamicStep: ir.OpOperandList
    outputs: ir.OpOperandList
    staticLowerBound: ir.DenseI64ArrayAttr
    staticUpperBound: ir.DenseI64ArrayAttr
    staticStep: ir.DenseI64ArrayAttr
    mapping: ir.ArrayAttr | None
    results_: ir.OpResultList
    region: ir.Region
    body: ir.Block
    rank: int
    induction_variables: ir.BlockArgumentList
    inner_iter_args: ir.BlockArgumentList

class IfOp(ir.OpView):
    condition: ir.Value
    results_: ir.OpResultList
    thenRegion: ir.Region
    elseRegion: ir.Region
    then_block: ir.Block
    else_block: ir.Block
    def __init__(
        self, cond: ir.Value, results_: Sequence[ir.Type] | None = None, *, has_else: bool = False
    ) -> None: ...

class IndexSwitchOp(ir.OpView):
    arg: ir.Value
    cases: ir.DenseI64ArrayAttr
    results_: ir.OpResultList
    defaultRegion: ir.Region
    caseRegions: Sequence[ir.Region]
    default_region: ir.Region
    default_block: ir.Block
    case_regions: Sequence[ir.Region]
    case_blocks: Sequence[ir.Block]

class WhileOp(ir.OpView):
    inits: ir.OpOperandList
    results_: ir.OpResultList
    before: ir.Region
    after: ir.Region

class YieldOp(ir.OpView):
    results_: ir.OpOperandList
    def __init__(self, results_: Sequence[ir.Value]) -> None: ...
