"""The limits on a model's size, and a count of its nodes that is quick enough to come before any other work."""

from collections.abc import Mapping, Sequence

import onnx

from systolab.compiler.frontends.onnx.graph.protos import function_key

MAX_DEPTH = 32
MAX_NODES = 100_000


def node_count(graph: onnx.GraphProto, functions: Mapping[str, onnx.FunctionProto]) -> int:
    """The nodes of a graph, of all its subgraphs, and of a function once for each call.

    Counting stops once it is past `MAX_NODES`. It leaves out recursion and whatever is nested deeper than `MAX_DEPTH`,
    which the walk refuses.
    """
    known: dict[str, int] = {}

    def in_function(key: str, depth: int) -> int:
        if key in functions and key not in known:
            known[key] = 0
            known[key] = in_block(functions[key].node, depth)
        return known.get(key, 0)

    def in_block(nodes: Sequence[onnx.NodeProto], depth: int) -> int:
        if depth > MAX_DEPTH:
            return 0
        total = len(nodes)
        for node in nodes:
            if total > MAX_NODES:
                break
            if functions:
                total += in_function(function_key(node.domain, node.op_type, node.overload), depth + 1)
            for attribute in node.attribute:
                subgraphs = [attribute.g] if attribute.HasField("g") else attribute.graphs
                total += sum(in_block(subgraph.node, depth + 1) for subgraph in subgraphs)
        return total

    return in_block(graph.node, 0)
