"""Make explicit how TOSA's operations, and StableHLO's contractions and scatters, treat unsigned integers.

Upstream's lowerings drop the signedness first. They then extend with the sign, which makes 200 into -56, and compare
and saturate as if the numbers were signed.
"""

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, math, tensor
from systolab.compiler.ir.constants import array_of
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import bits, element_type, find, number_of, producer, replace_op, shaped_type, width_of

_CONTRACTIONS = frozenset(
    f"stablehlo.{name}" for name in ("convolution", "dot", "dot_general", "dynamic_conv", "einsum")
)
_COMPUTED_WIDE = (
    *("abs", "argmax", "arithmetic_right_shift", "equal", "greater", "greater_equal", "maximum", "minimum"),
    *("reduce_max", "reduce_min", "reduce_product", "reduce_sum"),
)


def run(root: ir.Operation) -> None:
    for op in find(root, _CONTRACTIONS.__contains__):
        if any(_is_unsigned(operand) or _is_boolean(operand) for operand in op.operands[:2]):
            with ir.InsertionPoint(op), op.location:
                _convert_factors(op)
    for op in find(root, "stablehlo.scatter"):
        with ir.InsertionPoint(op), op.location:
            _convert_scattered(op)
    rewrites = {"tosa.cast": _cast, "tosa.clamp": _clamp, "tosa.mul": _multiply, "tosa.rescale": _rescale}
    rewrites |= {f"tosa.{name}": _compute_wide for name in _COMPUTED_WIDE}
    for op in find(root, rewrites.__contains__):
        name, operand = op.operation.name, op.operands[0]
        if _is_unsigned(operand) or _is_unsigned(op.result) or (name == "tosa.cast" and _is_boolean(operand)):
            if not all(isinstance(value.type, ir.RankedTensorType) for value in (*op.operands, op.result)):
                raise error_at(op, f"'{name}' needs tensors of a known rank")
            with ir.InsertionPoint(op), op.location:
                rewrites[name](op)


def _cast(op: ir.OpView) -> None:
    value, element = op.operands[0], element_type(op.result)
    if isinstance(element_type(value), ir.FloatType):
        width = width_of(element)
        _replace(op, build.mapped(value, build.integer(width), lambda real: _saturated(real, width)))
    else:
        _replace(op, _converted(value, element))


def _saturated(real: ir.Value, width: int) -> ir.Value:
    """The nearest unsigned integer, with ties to even. NaN gives 0."""
    if bits(real) < 32:
        real = arith.extf(ir.F32Type.get(), real)
    rounded, integer = math.roundeven(real), build.integer(width)
    # The largest integer may not be a float, but the power of two above it is.
    zero, limit = build.scalar(real.type, 0), build.scalar(real.type, 2**width)
    is_positive = arith.cmpf(arith.CmpFPredicate.OGT, rounded, zero)
    is_too_large = arith.cmpf(arith.CmpFPredicate.OGE, rounded, limit)
    in_range = arith.select(is_too_large, zero, arith.select(is_positive, rounded, zero))
    return arith.select(is_too_large, build.scalar(integer, -1), arith.fptoui(integer, in_range))


def _clamp(op: ir.OpView) -> None:
    integer = build.integer(bits(op.result))
    low, high = (build.scalar(integer, number_of(op.attributes[name])) for name in ("min_val", "max_val"))
    _replace(
        op, build.mapped(_same_bits(op.operands[0], integer), integer, lambda x: arith.minui(arith.maxui(x, low), high))
    )


def _multiply(op: ir.OpView) -> None:
    constant = producer(op.operands[2], "tosa.const")
    shift = None if constant is None else array_of(constant.attributes["values"])
    if shift is None or shift.any():
        raise error_at(op, "'tosa.mul' of unsigned integers needs a constant shift of 0")
    _convert_factors(op)


def _rescale(op: ir.OpView) -> None:
    for flag, value in (("input_unsigned", op.operands[0]), ("output_unsigned", op.result)):
        if _is_unsigned(value):
            op.attributes[flag] = ir.BoolAttr.get(True)


def _compute_wide(op: ir.OpView) -> None:
    """Signed integers of twice the width hold every unsigned one."""
    if not _is_unsigned(op.operands[0]):
        return
    wide = build.integer(2 * bits(op.operands[0]))
    operands = [_converted(operand, wide) for operand in op.operands]
    keeps_type = element_type(op.result) == element_type(op.operands[0]) and op.operation.name != "tosa.argmax"
    kind = _with_element(op.result, wide) if keeps_type else op.result.type
    result = ir.Operation.create(
        op.operation.name, [kind], operands, {name: op.attributes[name] for name in op.attributes}
    )
    _replace(op, _converted(result.result, element_type(op.result)))


def _convert_factors(op: ir.OpView) -> None:
    for position in (0, 1):
        op.operands[position] = _converted(op.operands[position], element_type(op.result))


def _convert_scattered(op: ir.OpView) -> None:
    """A scatter's results may be wider than its inputs and updates."""
    elements = [element_type(result) for result in op.results]
    for position, element in enumerate([*elements, build.integer(64), *elements]):
        op.operands[position] = _converted(op.operands[position], element)


def _replace(op: ir.OpView, value: ir.Value) -> None:
    """`value` may differ from the result in signedness, and in which of its sizes are static."""
    value = _same_bits(value, element_type(op.result))
    replace_op(op, value if value.type == op.result.type else tensor.cast(op.result.type, value))


def _is_unsigned(value: ir.Value) -> bool:
    element = element_type(value)
    return isinstance(element, ir.IntegerType) and bool(element.is_unsigned)


def _is_boolean(value: ir.Value) -> bool:
    return bool(element_type(value) == build.integer(1))


def _converted(value: ir.Value, element: ir.Type) -> ir.Value:
    return _retyped("stablehlo.convert", value, element)


def _same_bits(value: ir.Value, element: ir.Type) -> ir.Value:
    return _retyped("builtin.unrealized_conversion_cast", value, element)


def _retyped(operation: str, value: ir.Value, element: ir.Type) -> ir.Value:
    if element_type(value) == element:
        return value
    return ir.Operation.create(operation, [_with_element(value, element)], [value]).result


def _with_element(value: ir.Value, element: ir.Type) -> ir.Type:
    return ir.RankedTensorType.get(shaped_type(value).shape, element)
