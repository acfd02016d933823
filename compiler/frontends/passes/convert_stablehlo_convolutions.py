"""Turn each `stablehlo.convolution` of integers, with static shapes, into one `linalg.generic`.

Upstream's lowering dilates a filter by filling it with zeros, which the array would then have to multiply.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import arith, import_late, ir
from systolab.compiler.ir.constants import array_of
from systolab.compiler.ir.indexing import Access, Index
from systolab.compiler.ir.query import (
    bits,
    element_type,
    expect,
    find,
    int_attribute,
    integers_of,
    rank,
    replace_op,
    shaped_type,
)


class _DimensionNumbers(Protocol):
    """StableHLO's `ConvDimensionNumbers`: what each axis of the input, the kernel and the output means."""

    input_batch_dimension: int
    input_feature_dimension: int
    input_spatial_dimensions: list[int]
    kernel_input_feature_dimension: int
    kernel_output_feature_dimension: int
    kernel_spatial_dimensions: list[int]
    output_batch_dimension: int
    output_feature_dimension: int
    output_spatial_dimensions: list[int]


@dataclass(frozen=True)
class _Layout:
    """How the loops run over an operand, once the axis that holds the groups is split in two."""

    subscripts: dict[int, Index]
    grouped_axis: int
    groups: int
    group: Index

    def splits(self, value: ir.Value) -> list[list[int]]:
        splits = [[size] for size in shaped_type(value).shape]
        if self.groups > 1:
            splits[self.grouped_axis] = [self.groups, shaped_type(value).shape[self.grouped_axis] // self.groups]
        return splits

    def of(self, value: ir.Value) -> tuple[ir.Value, Access]:
        subscripts = [self.subscripts[axis] for axis in range(rank(value))]
        if self.groups > 1:
            subscripts.insert(self.grouped_axis, self.group)
        return build.expanded(value, self.splits(value)), tuple(subscripts)


def run(root: ir.Operation) -> None:
    for op in find(root, "stablehlo.convolution"):
        values = [*op.operands, op.result]
        is_integer = all(isinstance(element_type(value), ir.IntegerType) and bits(value) > 1 for value in values)
        is_static = all(shaped_type(value).has_static_shape and 0 not in shaped_type(value).shape for value in values)
        if is_integer and is_static and int_attribute(op, "batch_group_count") == 1:
            with ir.InsertionPoint(op), op.location:
                replace_op(op, _lower(op))


def _lower(op: ir.OpView) -> ir.Value:
    axes = import_late("_mlir_libs._stablehlo").ConvDimensionNumbers(op.attributes["dimension_numbers"])
    image, filters, result = _layouts(op, axes)
    inputs = [
        image.of(_signless(_padded(op, axes.input_spatial_dimensions))),
        filters.of(_signless(_reversed(op, axes.kernel_spatial_dimensions))),
    ]

    def compute(x: ir.Value, w: ir.Value, total: ir.Value) -> ir.Value:
        unsigned = (expect(element_type(value), ir.IntegerType).is_unsigned for value in op.operands)
        return arith.addi(total, arith.muli(*map(build.cast, (x, w), [bits(total)] * 2, unsigned)))

    sums = build.generic(
        inputs, result.of(build.filled(shaped_type(op.result).shape, build.integer(bits(op.result)))), compute
    )
    return _same_bits(build.collapsed(sums, result.splits(op.result)), op.result.type)


def _layouts(op: ir.OpView, axes: _DimensionNumbers) -> tuple[_Layout, _Layout, _Layout]:
    count = len(axes.input_spatial_dimensions)
    batch, filter_, channel, *spatial, group = map(Index.of, range(4 + 2 * count))
    places, taps = spatial[:count], spatial[count:]
    strides, dilations = (_numbers(op, name, [1] * count) for name in ("window_strides", "rhs_dilation"))
    windows = [place * s + tap * d for place, s, tap, d in zip(places, strides, taps, dilations, strict=True)]

    def layout(order: list[int], *subscripts: Index) -> _Layout:
        return _Layout(
            dict(zip(order, subscripts, strict=True)), order[0], int_attribute(op, "feature_group_count"), group
        )

    image = [axes.input_feature_dimension, axes.input_batch_dimension, *axes.input_spatial_dimensions]
    filters = [
        axes.kernel_output_feature_dimension,
        axes.kernel_input_feature_dimension,
        *axes.kernel_spatial_dimensions,
    ]
    result = [axes.output_feature_dimension, axes.output_batch_dimension, *axes.output_spatial_dimensions]
    return (
        layout(image, channel, batch, *windows),
        layout(filters, filter_, channel, *taps),
        layout(result, filter_, batch, *places),
    )


def _padded(op: ir.OpView, spatial: list[int]) -> ir.Value:
    image = op.operands[0]
    edges = np.zeros((3, rank(image)), np.int64)
    if "padding" in op.attributes and spatial:
        edges[:2, spatial] = np.asarray(array_of(op.attributes["padding"])).T
    edges[2, spatial] = np.subtract(_numbers(op, "lhs_dilation", [1] * len(spatial)), 1)
    if not edges.any():
        return image
    scalar = ir.RankedTensorType.get([], element_type(image))
    zero = {"value": ir.DenseElementsAttr.get_splat(scalar, ir.IntegerAttr.get(scalar.element_type, 0))}
    names = "edge_padding_low", "edge_padding_high", "interior_padding"
    attributes = {name: ir.DenseI64ArrayAttr.get(row.tolist()) for name, row in zip(names, edges, strict=True)}
    filler = ir.Operation.create("stablehlo.constant", [scalar], attributes=zero).result
    return ir.Operation.create("stablehlo.pad", None, [image, filler], attributes, infer_type=True).result


def _reversed(op: ir.OpView, spatial: list[int]) -> ir.Value:
    filters = op.operands[1]
    axes = [axis for axis, flag in zip(spatial, _numbers(op, "window_reversal", []), strict=False) if flag]
    attributes = {"dimensions": ir.DenseI64ArrayAttr.get(axes)}
    return ir.Operation.create("stablehlo.reverse", [filters.type], [filters], attributes).result if axes else filters


def _numbers(op: ir.OpView, name: str, default: list[int]) -> list[int]:
    return (integers_of(op.attributes[name]) if name in op.attributes else None) or default


def _signless(value: ir.Value) -> ir.Value:
    return _same_bits(value, ir.RankedTensorType.get(shaped_type(value).shape, build.integer(bits(value))))


def _same_bits(value: ir.Value, kind: ir.Type) -> ir.Value:
    return (
        value
        if value.type == kind
        else ir.Operation.create("builtin.unrealized_conversion_cast", [kind], [value]).result
    )
