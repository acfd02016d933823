"""What the rules for ONNX Runtime's own ("contrib") operators share. ONNX has no schema to check those against."""

import numpy as np

from systolab.compiler.frontends.onnx.graph.builder import Builder, Rule
from systolab.compiler.frontends.onnx.graph.nodes import Invalid, Node, Shape, Unsupported, Value, is_float


def checked(rule: Rule, *attributes: str, inputs: int, **defaults: float) -> Rule:
    """The rule, for nodes with at most `inputs` inputs and with no attribute but those that it reads.

    An attribute in `defaults` is not read, and is accepted only with the value that switches its feature off.
    """

    def guarded(b: Builder, node: Node) -> Value | list[Value] | None:
        for name, value in node.attributes.items():
            if name not in attributes and not (name in defaults and np.array_equal(value, defaults[name])):
                raise Unsupported(f"with `{name}`")
        if len(node.inputs) > inputs:
            raise Unsupported(f"with more than {inputs} input{'s' * (inputs > 1)}")
        made = rule(b, node)
        results = [made] if isinstance(made, Value) else list(made or ())
        if any(node.wanted[len(results) :]):
            raise Unsupported(f"with more than {len(results)} output{'s' * (len(results) > 1)}")
        return [value for value, wanted in zip(results, node.wanted, strict=False) if wanted]

    return guarded


def required(node: Node, name: str) -> int:
    """An attribute that must be there, and be a positive integer."""
    value = node.attributes.get(name)
    if not isinstance(value, int) or value < 1:
        raise Invalid(f"it needs a positive integer for `{name}`")
    return value


def shaped(value: Value, name: str, *shapes: Shape) -> Value:
    """The value, if it has one of the shapes."""
    if value.shape not in shapes:
        allowed = " or ".join(dict.fromkeys(str(list(shape)) for shape in shapes))
        raise Invalid(f"its `{name}` has the shape {list(value.shape)}, and must have {allowed}")
    return value


def widened(b: Builder, value: Value) -> Value:
    """Floats as float32 or wider. A fused operator rounds to a narrower type once, at its end."""
    if not is_float(value.dtype):
        raise Invalid(f"it takes floats where it has {value.dtype.name}")
    return b.cast(value, np.float64 if value.dtype == np.float64 else np.float32)


def plus(b: Builder, x: Value, addend: Value | None) -> Value:
    """Add an optional input, such as a bias, that must not change the shape."""
    if addend is None:
        return x
    total = b.op("Add", x, b.cast(addend, x.dtype))
    if total.shape != x.shape:
        raise Invalid(f"an input of shape {list(addend.shape)} cannot be added to {list(x.shape)}")
    return total
