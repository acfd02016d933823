"""ONNX Runtime's operators on weights that are quantized in blocks, with several weights packed into a byte."""

from collections.abc import Mapping

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Own, Unsupported, Value, constant, is_float
from systolab.compiler.frontends.onnx.rules.contrib import checked, plus, required, shaped, widened
from systolab.compiler.frontends.onnx.rules.spellings import uniform


def _matmul_nbits(b: Builder, node: Node) -> Value:
    """`accuracy_level` only allows less precision than float32, so float32 meets every level."""
    depth, columns = required(node, "K"), required(node, "N")
    x = shaped(widened(b, node[0]), "A", (*node[0].shape[:-1], depth))
    if node[1].size:
        y = b.op("MatMul", x, _weights(b, node, depth, columns))
    else:  # Empty weights stand for a projection that is left out.
        y = constant(np.zeros((*x.shape[:-1], columns), x.dtype))
    return b.cast(plus(b, y, node.optional(5)), node[0].dtype)


def _weights(b: Builder, node: Node, depth: int, columns: int) -> Value:
    """The matrix in floats. The file holds its transpose, with each row padded to whole blocks."""
    bits, block = _bits(node), required(node, "block_size")
    blocks = -(-depth // block)
    packed = b.reshape(node[1], (columns, blocks * block * bits // 8))
    integers = b.transpose(_unpacked(packed, "B", bits, depth), (1, 0))
    block_of_row = np.ravel(node.static(4, "g_idx", np.arange(depth) // block))[:depth]
    if block_of_row.size != depth or not np.isin(block_of_row, range(blocks)).all():
        raise Invalid(f"its `g_idx` must give one of {blocks} blocks for each of {depth} rows")

    def spread(parameter: Value) -> Value:
        by_block = b.transpose(b.reshape(parameter, (columns, blocks)), (1, 0))
        return uniform(b.take(by_block, block_of_row, 0) if blocks > 1 else by_block)

    scale, zero_points = spread(widened(b, node[2])), node.optional(3)
    if zero_points is None:
        zero_point = constant(1 << (bits - 1), np.uint8)
    elif is_float(zero_points.dtype):
        return b.op("Mul", b.op("Sub", b.cast(integers, scale.dtype), spread(widened(b, zero_points))), scale)
    else:
        packed = b.reshape(zero_points, (columns, -(-blocks * bits // 8)))
        zero_point = spread(_unpacked(packed, "zero_points", bits, blocks))
    return b.own(Own.DEQUANTIZE, [integers, scale, zero_point], np.float32, integers.shape)


def _gather_block_quantized(b: Builder, node: Node) -> Value:
    """The table stays in integers, and only the rows that are looked up become floats."""
    table, indices, scales, zero_points = node[0], node[1], node[2], node.optional(3)
    axes = node.attributes.get("gather_axis", 0), node.attributes.get("quantize_axis", 1)
    if not all(-table.rank <= axis < table.rank for axis in axes):
        raise Invalid(f"a tensor of rank {table.rank} lacks its `gather_axis` or `quantize_axis`")
    gathered, quantized = (axis % table.rank for axis in axes)
    if table.dtype == np.uint8:
        bits = _bits(node)
        table = _unpacked(table, "data", bits, table.shape[-1] * 8 // bits)
        middle = constant(np.full(scales.shape, 1 << (bits - 1), np.uint8))
        zero_points = _unpacked(zero_points, "zero_points", bits, scales.shape[-1]) if zero_points else middle
    elif table.dtype.name in ("int4", "uint4"):
        table, zero_points = b.cast(table, np.int8), b.cast(zero_points or constant(np.zeros(scales.shape)), np.int8)
    else:
        raise Unsupported(f"on {table.dtype.name}")
    block, length = node.attributes.get("block_size", 128), table.shape[gathered]
    if block < 1:
        raise Invalid("it needs a positive integer for `block_size`")
    by_block = tuple(-(-size // block) if axis == quantized else size for axis, size in enumerate(table.shape))

    # An index that is out of range gives zeros.
    indices = b.cast(indices, np.int64)
    indices = b.op("Where", b.op("Less", indices, constant(0)), b.op("Add", indices, constant(length)), indices)
    inside = b.op("Clip", indices, constant(0), constant(length - 1))
    is_inside = b.reshape(b.op("Equal", indices, inside), (*indices.shape, *[1] * (table.rank - gathered - 1)))

    def looked_up(parameter: Value) -> Value:
        if gathered == quantized:
            return b.op("Gather", parameter, b.op("Div", inside, constant(block)), axis=gathered)
        axis = quantized if quantized < gathered else quantized + indices.rank - 1
        return b.take(
            b.op("Gather", parameter, inside, axis=gathered), np.arange(table.shape[quantized]) // block, axis
        )

    integers = b.op("Gather", table, inside, axis=gathered)
    scale = looked_up(widened(b, shaped(scales, "scales", by_block)))
    zero_point = looked_up(shaped(zero_points, "zero_points", by_block))
    y = b.own(Own.DEQUANTIZE, [integers, scale, zero_point], np.float32, integers.shape)
    return b.cast(b.op("Where", is_inside, y, constant(0, y.dtype)), scales.dtype)


def _bits(node: Node) -> int:
    bits: int = node.attributes.get("bits", 4)
    if bits not in (2, 4, 8):
        raise Unsupported(f"with `bits` = {bits!r}")
    return bits


def _unpacked(packed: Value, name: str, bits: int, count: int) -> Value:
    """The first `count` integers along the last axis, one in each byte. The lowest bits of a byte come first."""
    if packed.data is None:
        raise Unsupported(f"with `{name}` known only at run time")
    if packed.dtype != np.uint8:
        raise Unsupported(f"with `{name}` of {packed.dtype.name}")
    fields = packed.data[..., None] >> np.arange(0, 8, bits, dtype=np.uint8) & np.uint8((1 << bits) - 1)
    return constant(fields.reshape(*packed.shape[:-1], -1)[..., :count])


RULES: Mapping[str, Rule] = {
    "com.microsoft.MatMulNBits": checked(
        _matmul_nbits, "K", "N", "bits", "block_size", "accuracy_level", inputs=6, weight_prepacked=0
    ),
    "com.microsoft.GatherBlockQuantized": checked(
        _gather_block_quantized, "bits", "block_size", "gather_axis", "quantize_axis", inputs=4
    ),
}
