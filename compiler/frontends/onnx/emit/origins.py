"""Under which name, and with which reason, the report lists each node."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from systolab.compiler.frontends.onnx.emit.reasons import is_volume_pool, reason_for
from systolab.compiler.frontends.onnx.graph.nodes import Node, Own, Source, Value
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.origin import Origin

_VIEWS = (Own.RESHAPE, Own.TRANSPOSE)
_CONVERSIONS = (Own.QUANTIZE, Own.DEQUANTIZE)
_LAYERS = (Own.CONV, Own.MATMUL, Own.REQUANTIZE, Own.FIXED_RESCALE, Own.WIDE_PRODUCT, Own.ADD, Own.MUL, Own.LOOKUP)
_ON_ROWS = (Own.SOFTMAX, Own.NORM, Own.WIDE_SUM)


def origins_of(nodes: Sequence[Node], outputs: Sequence[Value]) -> dict[Node, Origin]:
    """In the QDQ form, a float operator and the conversions on both sides of it are one operator, and get one row."""
    users: dict[Node | None, list[Node | None]] = defaultdict(list)
    for node in nodes:
        for value in node.operands:
            users[value.node].append(node)
    for value in outputs:
        users[value.node].append(None)

    sources = {node: replace(node.source, reason=None) for node in nodes}
    for node in nodes:
        is_inner = node.op == Own.QUANTIZE and node[0].node in sources and len(users[node[0].node]) == 1
        operator = node[0].node if is_inner else None
        if operator is None or operator.op in _VIEWS + _CONVERSIONS:
            continue
        feeders = [v.node for v in operator.operands if v.node in sources and v.made_by(Own.DEQUANTIZE)]
        if feeders or operator.op == Own.RESCALE:
            group = [node, *(feeder for feeder in feeders if feeder and set(users[feeder]) == {operator})]
            sources.update(dict.fromkeys(group, sources[operator]))

    rows: dict[Source, list[Node]] = defaultdict(list)
    for node, source in sources.items():
        if not is_layer(node) or is_volume_pool(node):  # Whoever leaves any other layer on the host says why.
            rows[source].append(node)
    reasons: dict[Node, str] = {}
    for source, row in rows.items():
        given = next((node.source.reason for node in row if node.source.reason), None)
        reasons.update(dict.fromkeys(row, given or reason_for(row, source.op_type, users)))
    return {node: Origin(s.op_type, ir.Location.name(s.name), reasons.get(node)) for node, s in sources.items()}


def is_layer(node: Node) -> bool:
    """Whether it is one of the integer operations that an accelerator may take."""
    return node.op in _LAYERS + _ON_ROWS or (node.op in (Own.MAX_POOL, Own.SUM_POOL) and node[0].is_bytes)
