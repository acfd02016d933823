"""Replace each `!quant` element type by the integer that stores it. TOSA spells out scales and zero points anyway."""

from systolab.compiler.ir.bindings import import_late, ir
from systolab.compiler.ir.query import find, replace_op
from systolab.compiler.ir.retyping import retype


def run(root: ir.Operation) -> None:
    retype(root, stored_as)
    for op in find(root, "quant.scast"):
        with ir.InsertionPoint(op), op.location:
            same_bits = ir.Operation.create("builtin.unrealized_conversion_cast", [op.result.type], [op.operands[0]])
        replace_op(op, same_bits.result)


def stored_as(element: ir.Type) -> ir.Type:
    if not str(element).startswith("!quant."):
        return element
    quantized = import_late("dialects.quant").QuantizedType(element)
    make = ir.IntegerType.get_signless if quantized.is_signed else ir.IntegerType.get_unsigned
    return make(quantized.storage_type_integral_width)
