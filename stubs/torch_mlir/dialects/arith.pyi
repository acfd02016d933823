import enum

from torch_mlir import ir

class AddFOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class AddIOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class CmpFPredicate(enum.IntEnum):
    AlwaysFalse = 0
    OEQ = 1
    OGT = 2
    OGE = 3
    OLT = 4
    OLE = 5
    ONE = 6
    ORD = 7
    UEQ = 8
    UGT = 9
    UGE = 10
    ULT = 11
    ULE = 12
    UNE = 13
    UNO = 14
    AlwaysTrue = 15

class CmpIPredicate(enum.IntEnum):
    eq = 0
    ne = 1
    slt = 2
    sle = 3
    sgt = 4
    sge = 5
    ult = 6
    ule = 7
    ugt = 8
    uge = 9

class ConstantOp(ir.OpView):
    value: ir.Attribute
    type: ir.Type

class ExtFOp(ir.OpView):
    in_: ir.Value
    out: ir.OpResult

class ExtSIOp(ir.OpView):
    in_: ir.Value
    out: ir.OpResult

class ExtUIOp(ir.OpView):
    in_: ir.Value
    out: ir.OpResult

class IndexCastOp(ir.OpView):
    in_: ir.Value
    out: ir.OpResult

class IndexCastUIOp(ir.OpView):
    in_: ir.Value
    out: ir.OpResult

class MaxSIOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class MaximumFOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class MinSIOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class MinimumFOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class MulFOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class MulIOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class NegFOp(ir.OpView):
    operand: ir.Value

class SubIOp(ir.OpView):
    lhs: ir.Value
    rhs: ir.Value

class TruncIOp(ir.OpView):
    in_: ir.Value
    out: ir.OpResult

def addf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def addi(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def andi(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def cmpf(predicate: CmpFPredicate, lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def cmpi(predicate: CmpIPredicate | int, lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def constant(result: ir.Type, value: float | ir.Attribute) -> ir.Value: ...
def divf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def divui(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def extf(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def extsi(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def extui(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def fptosi(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def fptoui(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def index_cast(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def index_castui(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def maximumf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def maxnumf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def maxsi(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def maxui(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def minimumf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def minnumf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def minsi(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def minui(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def mulf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def muli(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def ori(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def remui(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def select(condition: ir.Value, true_value: ir.Value, false_value: ir.Value) -> ir.Value: ...
def bitcast(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def shli(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def shrsi(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def shrui(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def sitofp(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def subf(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def subi(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
def truncf(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def trunci(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def uitofp(out: ir.Type, in_: ir.Value) -> ir.Value: ...
def xori(lhs: ir.Value, rhs: ir.Value) -> ir.Value: ...
