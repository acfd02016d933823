"""Moving elements on the host, each operation in the order of axes that its input already has."""

import numpy as np

from systolab.compiler.frontends.onnx.emit.layout import inverse
from systolab.compiler.frontends.onnx.emit.tensors import Tensor, common_order, elementwise
from systolab.compiler.frontends.onnx.graph.nodes import Node
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, cf, ir, tensor
from systolab.compiler.ir.constants import type_of
from systolab.compiler.ir.indexing import access
from systolab.compiler.ir.query import shaped_type


def reshape(node: Node, x: Tensor) -> Tensor:
    return x.reshaped(node.shape)


def transpose(node: Node, x: Tensor) -> Tensor:
    return x.transposed(node.attributes["perm"])


def pad(node: Node, x: Tensor, filler: Tensor) -> Tensor:
    order = x.layout.axis_order()
    edges = [node.attributes["edges"][axis] for axis in order]
    padded = build.padded(x.transposed(order).value(), edges, tensor.extract(filler.value(), []))
    return Tensor.of(padded, x.dtype).transposed(inverse(order))


def concat(node: Node, *parts: Tensor) -> Tensor:
    order = common_order(parts, len(node.shape))
    axis, offsets = order.index(node.attributes["axis"]), [0] * len(order)
    whole = build.empty([node.shape[i] for i in order], type_of(parts[0].dtype))
    for part in (part.transposed(order) for part in parts):
        whole = build.inserted(part.value(), whole, offsets, part.shape)
        offsets[axis] += part.shape[axis]
    return Tensor.of(whole, parts[0].dtype).transposed(inverse(order))


def gather(node: Node, x: Tensor, indices: Tensor) -> Tensor:
    order = x.layout.axis_order() if indices.rank <= 1 else list(range(x.rank))
    axis, source = order.index(node.attributes["axis"]), x.transposed(order).value()
    indices = indices.with_rank(max(indices.rank, 1))
    shape = [*shaped_type(source).shape[:axis], *indices.shape, *shaped_type(source).shape[axis + 1 :]]
    if indices.data is not None and indices.rank == 1 and (np.diff(indices.data) == 1).all():
        result = build.sliced(source, [int(indices.data[0]) if i == axis else 0 for i in range(x.rank)], shape)
    else:
        chosen = indices.value()

        def fetch(index: ir.Value) -> ir.Value:
            at = [_loop_index(loop) for loop in range(len(shape))]
            at[axis : axis + indices.rank] = [arith.index_cast(ir.IndexType.get(), index)]
            return tensor.extract(source, at)

        result = build.tabulate(shape, type_of(x.dtype), [(chosen, access(range(axis, axis + indices.rank)))], fetch)
    gathered = Tensor.of(result, x.dtype)
    return (gathered.transposed(inverse(order)) if indices.rank == 1 else gathered).reshaped(node.shape)


def checked_indices(node: Node, indices: Tensor, lengths: Tensor) -> Tensor:
    message = f"{node.source.op_type} node '{node.source.name}' was given an index outside the length {lengths.data}"

    def compute(index: ir.Value, length: ir.Value) -> ir.Value:
        index = build.cast(index, 64)
        is_negative = arith.cmpi(arith.CmpIPredicate.slt, index, build.scalar(index.type, 0))
        index = arith.select(is_negative, arith.addi(index, length), index)
        cf.assert_(arith.cmpi(arith.CmpIPredicate.ult, index, length), message)
        return index

    return elementwise([indices, lengths], np.dtype(np.int64), compute)


def _loop_index(loop: int) -> ir.Value:
    attributes = {"dim": ir.IntegerAttr.get(build.integer(64), loop)}
    return ir.Operation.create("linalg.index", [ir.IndexType.get()], attributes=attributes).result
