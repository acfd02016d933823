"""Small readings of ONNX's messages."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx

from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Source, printable
from systolab.compiler.frontends.onnx.graph.reading import read_sparse_tensor, read_tensor


def qualified(domain: str, op_type: str) -> str:
    """The name of an operator in `Node.op`. Quotes keep a model from spelling one of `Own`."""
    is_plain = str(op_type).isidentifier() and not str(domain).startswith("systolab")
    name = printable(op_type) if is_plain else repr(printable(op_type))
    return name if domain in ("", "ai.onnx") else f"{printable(domain)}.{name}"


def function_key(domain: str, name: str, overload: str) -> str:
    """What a model's function and the nodes that call it have in common."""
    return f"{qualified(domain, name)}:{printable(overload)}"


def source_of(node: onnx.NodeProto, prefix: str = "") -> Source:
    """A node without a name takes the name of its first output."""
    name = node.name or next(filter(None, node.output), "?")
    return Source(printable(node.op_type), prefix + printable(name))


def opsets_of(imports: Sequence[onnx.OperatorSetIdProto]) -> dict[str, int]:
    return {"" if entry.domain == "ai.onnx" else entry.domain: entry.version for entry in imports}


def attribute_value(attribute: onnx.AttributeProto, model_path: Path) -> Any:
    try:
        value = onnx.helper.get_attribute_value(attribute)
    except ValueError:
        raise Invalid(f"its attribute '{printable(attribute.name)}' has no value") from None
    if isinstance(value, onnx.TensorProto):
        return read_tensor(value, model_path)
    if isinstance(value, onnx.SparseTensorProto):
        return read_sparse_tensor(value, model_path)
    return printable(value) if isinstance(value, bytes) else value


def in_order(nodes: Sequence[onnx.NodeProto], is_bound: Callable[[str], bool]) -> Iterator[onnx.NodeProto]:
    """Each node once the caller has bound its inputs, and at the end those whose inputs never were.

    The standard wants nodes sorted, but graph editors do not all keep them so.
    """
    waiting: dict[str, list[onnx.NodeProto]] = defaultdict(list)
    ready = deque(nodes)
    while ready:
        node = ready.popleft()
        if missing := next((name for name in node.input if name and not is_bound(name)), None):
            waiting[missing].append(node)
            continue
        yield node
        for name in node.output:
            ready.extendleft(reversed(waiting.pop(name, [])))
    yield from (node for stuck in waiting.values() for node in stuck)
