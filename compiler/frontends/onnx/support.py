"""Which operators and types may be left to torch-mlir. ONNX's node tests decide what is listed here."""

from systolab.compiler.frontends.onnx.graph.nodes import Node
from systolab.compiler.frontends.onnx.graph.schemas import schema_of

DTYPES = frozenset(
    ["bool", "bfloat16", "float16", "float32", "float64"]
    + [f"{sign}int{width}" for sign in ("", "u") for width in (8, 16, 32, 64)]
)
WIDENED = {"float16": "float32", "bfloat16": "float32", "uint8": "int32", "uint16": "int32", "uint32": "int64"}
"""Types that torch-mlir gets wrong or aborts on, and those in which it computes in their place."""

ELEMENTWISE = frozenset(
    [
        *("Abs", "Add", "Ceil", "Div", "Floor", "Mod", "Mul", "Neg", "Round", "Sign", "Sub"),
        *("Erf", "Exp", "Log", "Pow", "Sigmoid", "Sqrt"),
        *("Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cos", "Cosh", "Sin", "Sinh", "Tan", "Tanh"),
        *("Equal", "Greater", "GreaterOrEqual", "IsInf", "IsNaN", "Less", "LessOrEqual", "Where"),
        *("And", "BitwiseAnd", "BitwiseNot", "BitwiseOr", "BitwiseXor", "Not", "Or", "Xor"),
    ]
)
"""These work in any order of axes."""

_OTHERS = frozenset(
    [
        *("Conv", "ConvTranspose", "Einsum", "MatMul", "GRU", "LSTM", "RNN"),
        *("ArgMax", "ArgMin", "ReduceMax", "ReduceMean", "ReduceMin", "ReduceProd", "ReduceSum", "TopK"),
        *("Hardmax", "InstanceNormalization", "LRN", "Softmax"),
        *("GatherElements", "GatherND", "ReverseSequence", "ScatterElements", "ScatterND", "Trilu"),
    ]
)

_RECURRENT = ("GRU", "LSTM", "RNN")
_IGNORED = ("activations", "activation_alpha", "activation_beta", "clip", "input_forget", "sequence_lens", "P")
"""Attributes and inputs of the recurrent operators that torch-mlir may take and then get wrong."""

_LARGEST_PARAMETER = 64


def is_lowered_by_torch_mlir(op: str) -> bool:
    return op in ELEMENTWISE or op in _OTHERS


def parameters_of(node: Node) -> list[int]:
    """The inputs that torch-mlir should see as constants where they are: axes, counts and the like, but not weights."""
    if node.op in ELEMENTWISE:
        return []
    given = enumerate(node.inputs)
    return [i for i, value in given if i and value and value.dtype.kind == "i" and value.size <= _LARGEST_PARAMETER]


def objection(node: Node) -> str | None:
    """None if the node is supported. Otherwise the condition that rules it out, or "" if it never is supported."""
    is_own = node.op.startswith("systolab.")
    if not is_own and not is_lowered_by_torch_mlir(node.op):
        return ""
    if node.op in _RECURRENT and (schema := schema_of(node.op, node.opset)):
        given = [formal.name for formal, value in zip(schema.inputs, node.inputs, strict=False) if value]
        given += [name for name, value in node.attributes.items() if value]
        if ignored := [name for name in given if name in _IGNORED]:
            return f"with `{ignored[0]}`"
    for dtype in [*(value.dtype for value in node.operands), *(kind.dtype for kind in node.results)]:
        if dtype.name not in DTYPES or (dtype.name == "uint64" and not is_own):
            return f"on {'strings' if dtype.kind == 'O' else dtype.name}"
    return None
