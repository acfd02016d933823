"""Lower the quantized operations, such as `standalone.requantize`, to `linalg.generic`, for the host."""

from collections.abc import Callable

from systolab.compiler.dialect.fixed_point import Rescale, RescaleOp, WideProduct, WideProductOp
from systolab.compiler.dialect.lookup import Lookup, LookupOp
from systolab.compiler.dialect.quantized import (
    MAX_SCALED,
    Addend,
    Clamp,
    Pool,
    PoolOp,
    QuantizedAdd,
    QuantizedAddOp,
    QuantizedMul,
    QuantizedMulOp,
    Requantize,
    RequantizeOp,
    ShiftAdd,
    ShiftAddOp,
)
from systolab.compiler.dialect.rows import Norm, NormOp, Softmax, SoftmaxOp, WideSum, WideSumOp
from systolab.compiler.host import rows
from systolab.compiler.host.fixed_point import lower_rescale, lower_wide_product
from systolab.compiler.host.windows import reduce_windows
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, math, tensor
from systolab.compiler.ir.constants import tensor_constant
from systolab.compiler.ir.indexing import identity
from systolab.compiler.ir.query import find, integer_range, replace_op, shaped_type


def run(root: ir.Operation) -> None:
    lowerings = {
        RequantizeOp.OPERATION_NAME: lambda op: _requantize(Requantize.of(op)),
        QuantizedAddOp.OPERATION_NAME: lambda op: _add(QuantizedAdd.of(op)),
        QuantizedMulOp.OPERATION_NAME: lambda op: _multiply(QuantizedMul.of(op)),
        ShiftAddOp.OPERATION_NAME: lambda op: _shift_add(ShiftAdd.of(op)),
        LookupOp.OPERATION_NAME: lambda op: _lookup(Lookup.of(op)),
        RescaleOp.OPERATION_NAME: lambda op: lower_rescale(Rescale.of(op)),
        WideProductOp.OPERATION_NAME: lambda op: lower_wide_product(WideProduct.of(op)),
        PoolOp.OPERATION_NAME: lambda op: _pool(Pool.of(op)),
        SoftmaxOp.OPERATION_NAME: lambda op: rows.softmax(Softmax.of(op)),
        NormOp.OPERATION_NAME: lambda op: rows.norm(Norm.of(op)),
        WideSumOp.OPERATION_NAME: lambda op: rows.wide_sum(WideSum.of(op)),
    }
    for op in find(root, lowerings.__contains__):
        with ir.InsertionPoint(op), op.location:
            result = lowerings[op.operation.name](op)
        replace_op(op, result)


def _requantize(op: Requantize) -> ir.Value:
    clamp, f32 = op.clamp, ir.F32Type.get()

    def compute(total: ir.Value, scale: ir.Value) -> ir.Value:
        scaled = arith.mulf(arith.sitofp(f32, total), scale)
        # The bounds are whole, so clamping first changes nothing, and it keeps the conversion in range.
        scaled = arith.maxnumf(scaled, build.scalar(f32, clamp.low - clamp.zero_point))
        scaled = arith.minnumf(scaled, build.scalar(f32, clamp.high - clamp.zero_point))
        rounded = arith.fptosi(build.integer(32), math.roundeven(scaled))
        return build.cast(arith.addi(rounded, _i32(clamp.zero_point)), 8)

    everywhere = identity(shaped_type(op.sums).rank)
    inputs = [(op.sums, everywhere), (op.scale, everywhere[-1:] if shaped_type(op.scale).rank else ())]
    return build.tabulate(shaped_type(op.sums).shape, build.integer(8), inputs, compute)


def _add(op: QuantizedAdd) -> ir.Value:
    def term(byte: ir.Value, side: Addend) -> ir.Value:
        return arith.muli(_centred(byte, side.unsigned, side.zero_point), _i32(side.factor))

    def compute(a: ir.Value, b: ir.Value) -> ir.Value:
        return _narrowed(arith.addi(term(a, op.a), term(b, op.b)), op.shift, op.clamp)

    return _of_two(op.a.tensor, op.b.tensor, op.shape, compute)


def _multiply(op: QuantizedMul) -> ir.Value:
    f32 = ir.F32Type.get()

    def compute(a: ir.Value, b: ir.Value) -> ir.Value:
        scaled = arith.mulf(arith.sitofp(f32, _centred(a, op.a.unsigned, op.a.zero_point)), build.scalar(f32, op.scale))
        scaled = arith.minnumf(arith.maxnumf(scaled, build.scalar(f32, -MAX_SCALED)), build.scalar(f32, MAX_SCALED))
        whole = arith.fptosi(build.integer(32), math.roundeven(scaled))
        return _narrowed(arith.muli(whole, _centred(b, op.b.unsigned, op.b.zero_point)), op.shift, op.clamp)

    return _of_two(op.a.tensor, op.b.tensor, op.shape, compute)


def _of_two(a: ir.Value, b: ir.Value, shape: list[int], compute: Callable[[ir.Value, ir.Value], ir.Value]) -> ir.Value:
    """Bytes that are computed from two tensors which broadcast to `shape`."""
    return build.tabulate(shape, build.integer(8), [build.repeated(side, shape) for side in (a, b)], compute)


def _narrowed(total: ir.Value, shift: int, clamp: Clamp) -> ir.Value:
    total = arith.shrsi(arith.addi(total, _i32(1 << (shift - 1))), _i32(shift))
    total = arith.addi(total, _i32(clamp.zero_point))
    return build.cast(arith.minsi(arith.maxsi(total, _i32(clamp.low)), _i32(clamp.high)), 8)


def _shift_add(op: ShiftAdd) -> ir.Value:
    def compute(total: ir.Value, bias: ir.Value) -> ir.Value:
        return arith.addi(arith.shli(total, _i32(op.shift)), bias)

    everywhere = identity(shaped_type(op.sums).rank)
    inputs = [(op.sums, everywhere), (op.bias, everywhere[-1:])]
    return build.tabulate(shaped_type(op.sums).shape, build.integer(32), inputs, compute)


def _lookup(op: Lookup) -> ir.Value:
    table = tensor_constant(op.table)

    def compute(byte: ir.Value) -> ir.Value:
        return tensor.extract(table, [arith.index_castui(ir.IndexType.get(), byte)])

    return build.mapped(op.tensor, build.integer(8), compute)


def _pool(op: Pool) -> ir.Value:
    def add(byte: ir.Value, total: ir.Value) -> ir.Value:
        return arith.addi(total, _centred(byte, op.unsigned, op.zero_point))

    windows = op.height, op.width
    if op.kind == "sum":
        return reduce_windows(op.image, windows, op.zero_point, (build.integer(32), 0), add)
    least, _ = integer_range(8, op.unsigned)
    larger = arith.maxui if op.unsigned else arith.maxsi
    return reduce_windows(op.image, windows, least, (build.integer(8), least), larger)


def _centred(byte: ir.Value, unsigned: bool, zero_point: int) -> ir.Value:
    return arith.subi(build.cast(byte, 32, unsigned), _i32(zero_point))


def _i32(number: int) -> ir.Value:
    return build.scalar(build.integer(32), number)
