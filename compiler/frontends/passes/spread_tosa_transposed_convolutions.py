"""Write a `tosa.transpose_conv2d` of bytes as a `tosa.conv2d` over its input with the zero point between its pixels.

`split-transposed-convolutions` finds the phases in this form. Upstream's decomposition pads the filters with zeros
and interleaves the 32-bit sums, so an accelerator could not fuse the rescaling that follows.
"""

import numpy as np

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import array_of, tensor_constant
from systolab.compiler.ir.query import element_type, find, integers_of, producer, replace_op, shaped_type
from systolab.signature import Array


def run(root: ir.Operation) -> None:
    for op in find(root, "tosa.transpose_conv2d"):
        image, filters, _, image_zero, _ = op.operands
        is_static = all(shaped_type(value).has_static_shape for value in (image, filters))
        if is_static and str(element_type(image)) == "i8" and (zero := _constant(image_zero)) is not None:
            with ir.InsertionPoint(op), op.location:
                replace_op(op, _convolution(op, int(zero.astype(np.int8).flat[0])))


def _convolution(op: ir.OpView, zero: int) -> ir.Value:
    image, filters, *others = op.operands
    shape, steps = shaped_type(image).shape, [1, *integers_of(op.attributes["stride"]), 1]
    spread = build.filled([(n - 1) * step + 1 for n, step in zip(shape, steps, strict=True)], element_type(image), zero)
    pads = np.repeat(shaped_type(filters).shape[1:3], 2) - 1 + integers_of(op.attributes["out_pad"])
    arrays = {"pad": pads.tolist(), "stride": [1, 1], "dilation": [1, 1]}
    attributes = {"acc_type": op.attributes["acc_type"]} | {k: ir.DenseI64ArrayAttr.get(v) for k, v in arrays.items()}
    operands = [build.inserted(image, spread, [0] * 4, shape, steps), _mirrored(filters), *others]
    return ir.Operation.create("tosa.conv2d", [op.result.type], operands, attributes).result


def _mirrored(filters: ir.Value) -> ir.Value:
    if (array := _constant(filters)) is not None and array.dtype == np.int8:
        return tensor_constant(array[:, ::-1, ::-1])
    for axis in (1, 2):
        attributes = {"axis": ir.IntegerAttr.get(build.integer(32), axis)}
        filters = ir.Operation.create("tosa.reverse", [filters.type], [filters], attributes).result
    return filters


def _constant(value: ir.Value) -> Array | None:
    op = producer(value, "tosa.const")
    return array_of(op.attributes["values"]) if op else None
