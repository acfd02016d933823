from torch_mlir import ir

class AffineApplyOp(ir.OpView):
    mapOperands: ir.OpOperandList
    map: ir.AffineMapAttr

class AffineForOp(ir.OpView):
    lowerBoundOperands: ir.OpOperandList
    upperBoundOperands: ir.OpOperandList
    inits: ir.OpOperandList
    lowerBoundMap: ir.AffineMapAttr
    upperBoundMap: ir.AffineMapAttr
    step: ir.IntegerAttr
    results_: ir.OpResultList
    region: ir.Region

class AffineLoadOp(ir.OpView):
    memref: ir.Value
    indices: ir.OpOperandList
    map: ir.AffineMapAttr

class AffineMaxOp(ir.OpView):
    operands_: ir.OpOperandList
    map: ir.AffineMapAttr

class AffineMinOp(ir.OpView):
    operands_: ir.OpOperandList
    map: ir.AffineMapAttr

class AffineStoreOp(ir.OpView):
    value: ir.Value
    memref: ir.Value
    indices: ir.OpOperandList
    map: ir.AffineMapAttr
