"""An operator on `float16` or `bfloat16` gives ONNX Runtime's `float32` result, rounded once."""

import numpy as np
import pytest
from numpy import float32
from onnx import TensorProto, helper

from tests.compiler.frontends.onnx.models import Model


def case(op, *operands, **attributes):
    """A tuple is the shape and the magnitude of a random input, and anything else a constant."""
    return op, operands, attributes


CASES = [
    case("BatchNormalization", ([1, 2, 16], 300), ([2], 1), ([2], 1), float32([7, -9]), float32([9e4, 2e5])),
    case("Gemm", ([4, 9], 200), ([9, 5], 200), ([5], 30), alpha=0.001),
    case("Conv", ([1, 3, 5, 5], 1), ([4, 3, 2, 2], 1), ([4], 3)),
    case("ConvTranspose", ([1, 3, 4, 4], 1), ([3, 2, 2, 2], 1), ([2], 3)),
    case("Sum", *[([40], 1)] * 4),
    case("Mean", *[([40], 2e4)] * 4),
    case("GlobalAveragePool", ([1, 8, 12, 12], 1e4)),
    case("AveragePool", ([1, 2, 6, 6], 2e4), kernel_shape=[3, 3]),
    case("LpPool", ([1, 2, 4, 4], 300), kernel_shape=[2, 2]),
    case("LpNormalization", ([3, 9], 300)),
    case("CumSum", ([60], 1), 0),
    case("Resize", ([1, 1, 4, 4], 1), None, None, [1, 1, 7, 9], mode="cubic"),
    case("LeakyRelu", ([60], 1), alpha=0.3),
    case("Softplus", ([60], 1)),
    case("Softmax", ([4, 15], 4)),
    case("LogSoftmax", ([4, 15], 4)),
    # These are expanded by ONNX's definitions.
    case("ReduceL2", ([5, 9], 300), [1]),
    case("ReduceLogSumExp", ([5, 9], 12), [1]),
    case("MeanVarianceNormalization", ([2, 3, 4, 4], 300)),
    case("LayerNormalization", ([4, 9], 300), ([9], 1), ([9], 1)),
    case("HardSwish", ([60], 2)),
    case("Softsign", ([60], 2)),
]


@pytest.mark.parametrize(
    ("code", "bits"), [(TensorProto.FLOAT16, 11), pytest.param(TensorProto.BFLOAT16, 8, marks=pytest.mark.slow)]
)
def test_expanded_operators_round_once(code, bits, tmp_path):
    half, wide = Model(22), Model(22)
    for op, operands, attributes in CASES:
        ours, theirs = list(operands), list(operands)
        for i, operand in enumerate(operands):
            if isinstance(operand, tuple):
                data = half.random.uniform(-2, 2, operand[0]) * operand[1]
                data = data.astype(helper.tensor_dtype_to_np_dtype(code)).astype(float32)
                ours[i], theirs[i] = half.node("Cast", half.feed(data), to=code), wide.feed(data)
        half.output(half.node("Cast", half.node(op, *ours, **attributes), to=TensorProto.FLOAT))
        wide.output(wide.node(op, *theirs, **attributes))
    outputs = half.run(tmp_path).outputs
    for (op, _, _), name, expected in zip(CASES, half.outputs, wide.expected(optimize=False).values(), strict=True):
        half_a_unit = np.ldexp(1.0, np.frexp(expected)[1] - bits - 1)
        assert (abs(outputs[name] - expected) <= half_a_unit + 2e-6 * abs(expected).max()).all(), op
