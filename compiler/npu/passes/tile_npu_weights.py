"""Lay out each layer's constant weights in the tiles of its schedule, so that loads read them in long bursts."""

from dataclasses import replace
from math import prod
from typing import cast

import numpy as np

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import constant_array, tensor_constant
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.polynomial import number
from systolab.compiler.ir.query import expect, find, users
from systolab.compiler.npu.dialect.layers import LayerOp, UploadOp
from systolab.compiler.npu.layer import Layer, Operand
from systolab.compiler.npu.lowering.program import constant_weights
from systolab.signature import Array


def run(root: ir.Operation) -> None:
    for op in find(root, LayerOp):
        layer = op.layer()
        schedule, upload = op.schedule(layer), constant_weights(layer)
        if schedule is None or upload is None or (weights := constant_array(upload.tensor)) is None:
            continue
        with working_on(op):
            tiled, repeats = _tiled(weights, cast(Layer[int], layer), schedule.n)
        with ir.InsertionPoint(upload), upload.location:
            address = UploadOp(ir.IndexType.get(), tensor_constant(tiled)).address
        with ir.InsertionPoint(op), op.location:
            LayerOp.emit(
                replace(layer, weights=Operand(number(address), repeats=repeats), weights_tiled=True), schedule
            )
        op.erase()
        for unused in (upload.result, upload.operands[0]):
            if not users(unused):
                expect(unused.owner, ir.OpView).erase()


def _tiled(weights: Array, layer: Layer[int], columns: int) -> tuple[Array, tuple[int, ...]]:
    """The weights, and their new stride for each of the layer's repeats."""
    w = layer.weights
    assert w is not None
    counts = [count if stride else 1 for count, stride in zip(layer.repeats, w.repeats, strict=True)]
    shape = [*counts, layer.height.taps * layer.width.taps, layer.channels, layer.columns]
    view = np.ndarray(shape, np.int8, np.ascontiguousarray(weights).data, w.offset, (*w.repeats, w.tap, w.c, w.n))
    tiled, depth = np.empty([*counts, prod(shape[-3:])], np.int8), prod(shape[-3:-1])
    for start in range(0, layer.columns, columns):
        tiled[..., start * depth : (start + columns) * depth] = view[..., start : start + columns].reshape(*counts, -1)
    strides = tuple(prod(shape[axis + 1 :]) if stride else 0 for axis, stride in enumerate(w.repeats))
    return tiled.reshape(-1), strides
