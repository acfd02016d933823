"""Give a `tosa.slice` of a static shape its sizes as numbers. Upstream's lowering fails there on a size of -1."""

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find, producer, static_shape


def run(root: ir.Operation) -> None:
    for op in find(root, "tosa.slice"):
        sizes, is_ranked = producer(op.operands[2], "tosa.const_shape"), isinstance(op.result.type, ir.RankedTensorType)
        if sizes and is_ranked and None not in (shape := static_shape(op.result)):
            with ir.InsertionPoint(op), op.location:
                kind = ir.RankedTensorType.get([len(shape)], ir.IndexType.get())
                copy = sizes.operation.clone()
            copy.attributes["values"] = ir.DenseElementsAttr.get(np.array(shape, np.int64), type=kind)
            op.operands[2] = copy.result
