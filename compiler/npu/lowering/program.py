"""Queries on the `standalone.npu_layer` operations of a program."""

from collections.abc import Callable
from dataclasses import replace

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, ir, memref
from systolab.compiler.ir.polynomial import value_of
from systolab.compiler.ir.query import producer
from systolab.compiler.npu.dialect.layers import LayerOp, UploadOp
from systolab.compiler.npu.layer import Layer
from systolab.compiler.npu.scheduling.schedule import extents
from systolab.compiler.npu.scheduling.tiling import Tiling, tile
from systolab.errors import InputError
from systolab.target.base import Target
from systolab.target.npu import NpuTarget


def npu_target(target: Target | None) -> NpuTarget:
    if not isinstance(target, NpuTarget):
        raise InputError("this pass is for the npu: give --target npu, or a file that describes one")
    return target


def constant_weights(layer: Layer) -> UploadOp | None:
    """The upload of the weights, if the compiler can lay them out as it likes."""
    w = layer.weights
    if w is None or layer.weights_tiled or isinstance(w.buffer, int):
        return None
    lengths = [length for axis, length in extents(layer).items() if axis not in ("m", "x")]
    counts = [count for count, stride in zip(layer.repeats, w.repeats, strict=True) if stride != 0]
    upload = producer(value_of(w.buffer), UploadOp)
    is_static = all(isinstance(number, int) for number in (*lengths, *counts, w.offset, w.n, w.tap, w.c, *w.repeats))
    return upload if upload and is_static and producer(upload.tensor, arith.ConstantOp) else None


def as_it_will_run(op: LayerOp) -> Layer:
    """A layer, as it will be once its constant weights are tiled."""
    layer = op.layer()
    return layer if constant_weights(layer) is None else replace(layer, weights_tiled=True)


def tiling_of(op: LayerOp, target: NpuTarget, resolve: Callable[[ir.Value], int]) -> Tiling:
    """The tiling for one run of a scheduled layer. It keeps the layout chosen before the dynamic sizes were known."""
    compiled = as_it_will_run(op)
    layer = replace(op.layer(resolve), weights_tiled=compiled.weights_tiled)
    schedule = op.schedule(compiled)
    assert schedule is not None, "the claim gives each layer a schedule"
    return replace(tile(compiled, schedule, target), layer=layer)


def pointer_to(buffer: ir.Value) -> ir.Value:
    address = arith.index_cast(build.integer(64), memref.extract_aligned_pointer_as_index(buffer))
    return ir.Operation.create("llvm.inttoptr", [ir.Type.parse("!llvm.ptr")], [address]).result
