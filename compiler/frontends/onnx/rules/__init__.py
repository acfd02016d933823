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
    tables,
)

_STANDARD = spellings, arithmetic, compositions, movement, resize
_QUANTIZED = operator_form, dequantized, layers, pools, sums, requantizing
_CONTRIB = attention, fused_activations, fused_normalizations, packed_weights

_OWN_RULES = {op: rule for module in _STANDARD + _QUANTIZED + _CONTRIB for op, rule in module.RULES.items()}
RULES: Mapping[str, Rule] = _OWN_RULES | {op: tables.or_else(_OWN_RULES.get(op)) for op in tables.ON_BYTES}
