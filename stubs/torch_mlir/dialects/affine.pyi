from torch_mlir import ir

class AffineApplyOp(ir.OpView):
    mapOperands: ir.OpOperandList[ir.IndexType]
    map: ir.AffineMapAttr

class AffineForOp(ir.OpView):
    lowerBoundOperands: ir.OpOperandList[ir.IndexType]
    upperBoundOperands: ir.OpOperandList[ir.IndexType]
    inits: ir.OpOperandList
    lowerBoundMap: ir.AffineMapAttr
    upperBoundMap: ir.AffineMapAttr
    step: ir.IntegerAttr
    results_: ir.OpResultList
    region: ir.Region

class AffineLoadOp(ir.OpView):
    memref: ir.Value
    indices: ir.OpOperandList[ir.IndexType]
    map: ir.AffineMapAttr

class AffineMaxOp(ir.OpView):
    operands_: ir.OpOperandList[ir.IndexType]
    map: ir.AffineMapAttr

class AffineMinOp(ir.OpView):
    operands_: ir.OpOperandList[ir.IndexType]
    map: ir.AffineMapAttr

class AffineStoreOp(ir.OpView):
    value: ir.Value
    memref: ir.Value
    indices: ir.OpOperandList[ir.IndexType]
    map: ir.AffineMapAttr
