"""Rewrites that apply to each node as it enters the graph. There is at most one rule for an operator."""

from collections.abc import Mapping

from systolab.compiler.frontends.onnx.graph.builder import Rule
from systolab.compiler.frontends.onnx.rules import (
    arithmetic,
    attention,
    compositions,
    dequantized,
    fused_activations,
    fused_normalizations,
    layers,
    movement,
    operator_form,
    packed_weights,
    pools,
    requantizing,
    resize,
    spellings,
    sums,
)

_STANDARD = spellings, arithmetic, compositions, movement, resize
_QUANTIZED = operator_form, dequantized, layers, pools, sums, requantizing
_CONTRIB = attention, fused_activations, fused_normalizations, packed_weights

RULES: Mapping[str, Rule] = {
    op: rule for module in _STANDARD + _QUANTIZED + _CONTRIB for op, rule in module.RULES.items()
}
