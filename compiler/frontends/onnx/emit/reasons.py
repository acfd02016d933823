"""Why a node is on the host, where no rule has said so. Each reason is read off the finished graph."""

from collections.abc import Iterator, Mapping, Sequence

from systolab.compiler.frontends.onnx.graph.nodes import Node, Own

Users = Mapping[Node | None, Sequence[Node | None]]
"""The nodes that take each node's results. None among them is an output of the model."""

_MOVES = (Own.RESHAPE, Own.TRANSPOSE, Own.INDICES, Own.GATHER, Own.PAD, Own.CONCAT)
_KEEP_ORDER = (*_MOVES, Own.MAXIMUM, Own.MINIMUM, Own.MAX_POOL)
_ON_ROWS = ("Softmax", "LayerNormalization", "RMSNormalization")
_CONVERSIONS = {
    "QuantizeLinear": "quantizes floats",
    "DequantizeLinear": "turns integers into floats",
    "DynamicQuantizeLinear": "finds the range of floats, and quantizes them",
}


def reason_for(nodes: Sequence[Node], op_type: str, users: Users) -> str:
    """`nodes` are those of one row of the report."""
    if op_type in _CONVERSIONS:
        return _CONVERSIONS[op_type]
    if any(map(is_volume_pool, nodes)):
        return "it pools over more than two axes"
    if sums := next((node for node in nodes if node.op == Own.RESCALE), None):
        return f"{_why_floats(sums, users)}, so the host turns its sums into floats"
    if all(node.op in _MOVES for node in nodes):
        return "it only moves data"
    if op_type in _ON_ROWS:
        return "it runs in floats unless it reads bytes or a layer's sums, has constant gains, and gives bytes"
    operators = [node for node in nodes if node.op not in (Own.QUANTIZE, Own.DEQUANTIZE, Own.RESHAPE, Own.TRANSPOSE)]
    if any(value.made_by(Own.DEQUANTIZE) for node in operators for value in node.operands):
        if any(node.op == Own.QUANTIZE for node in nodes):
            return "it runs in floats, between a dequantization and a quantization"
        return "it runs in floats, after a dequantization"
    if op_type in ("Add", "MaxPool", "GlobalMaxPool", "AveragePool", "GlobalAveragePool"):
        return "its operands are not dequantized bytes"
    return "it is no quantized convolution, matrix product, pool or elementwise operation"


def is_volume_pool(node: Node) -> bool:
    """Whether it is a pool of bytes for which `standalone.pool` has too few axes."""
    return node.op in (Own.MAX_POOL, Own.SUM_POOL) and node[0].is_bytes and len(node.attributes["windows"]) > 2


def _why_floats(sums: Node, users: Users) -> str:
    """The first obstacle between a layer's sums and bytes."""
    takers = list(_takers(sums, users))
    for taker in takers:
        if taker is None:
            return "an output of the model needs its result in floats"
        if taker.source == sums.source and taker.op == "Add":
            return "its bias is no constant for each channel that is sure to fit its 32-bit sums"
        if taker.op != Own.QUANTIZE:
            return f"the {taker.source.op_type} after it takes its result in floats"
        if not taker[2].is_bytes:
            return f"its result is quantized to {taker[2].dtype.name}, not to bytes"
        if any(value.data is None or value.rank for value in taker.operands[1:]):
            return "the scale or zero point of its result is not one constant"
    if sums.attributes["offset"] is not None:
        return "a constant is added that is no whole multiple of the scale of its sums"
    return "the steps from its sums to bytes are more than one positive scale and constant bounds"


def _takers(node: Node, users: Users) -> Iterator[Node | None]:
    """The users of a node's result, looking through the steps that commute with quantization."""
    pending, seen = [node], {node}
    while pending:
        for user in users[pending.pop()]:
            if user is None or user.op not in _KEEP_ORDER:
                yield user
            elif user not in seen:
                seen.add(user)
                pending.append(user)
