from torch_mlir import ir

class AssertOp(ir.OpView):
    arg: ir.Value
    msg: ir.StringAttr

class BranchOp(ir.OpView):
    destOperands: ir.OpOperandList

class CondBranchOp(ir.OpView):
    condition: ir.Value
    trueDestOperands: ir.OpOperandList
    falseDestOperands: ir.OpOperandList
    branch_weights: ir.DenseI32ArrayAttr | None

def assert_(arg: ir.Value, msg: str | ir.StringAttr) -> ir.OpView: ...
