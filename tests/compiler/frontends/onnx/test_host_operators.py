"""Operators on the host, in the forms that ONNX's node tests leave out, against ONNX Runtime."""

import numpy as np
import pytest
from numpy import float32, int64
from onnx import TensorProto, helper

import systolab
from tests.compiler.frontends.onnx.models import Model, assert_close

EDGES = float32([0, -0.0, np.inf, -np.inf, np.nan, 1e-30, 100, -100, 0.5, 1.5, -2.5, 1e20])


def case(op, *operands, **attributes):
    """A tuple is the shape of a random input, and anything else a constant."""
    return op, operands, attributes


CASES = {
    11: [
        case("Softmax", (2, 3, 4), axis=1),
        case("LeakyRelu", (9,), alpha=0.2),
        case("ReduceL2", (2, 3, 4), axes=[2, 0], keepdims=0),
        case("ReduceSum", (2, 3, 4), axes=[1]),
        case("Unsqueeze", (2, 3), axes=[0, 3]),
        case("Resize", (1, 2, 3, 4), float32([]), float32([1, 1, 2, 3]), nearest_mode="floor"),
    ],
    17: [
        case("Conv", (2, 4, 7, 6), (8, 1, 3, 2), (8,), group=4, strides=[2, 2], auto_pad="SAME_LOWER"),
        case("ConvTranspose", (1, 4, 5, 6), (4, 3, 3, 3), strides=[3, 2], output_padding=[2, 1], pads=[0, 2, 1, 0]),
        case("ConvTranspose", (1, 4, 5, 6), (4, 3, 3, 3), (6,), strides=[2, 2], group=2, auto_pad="SAME_UPPER"),
        case("ConvTranspose", (1, 2, 3, 4), (2, 3, 3, 3), strides=[2, 2], output_padding=[1, 1], auto_pad="SAME_LOWER"),
        case("ConvTranspose", (1, 2, 3, 4), (2, 3, 1, 4), strides=[3, 3], output_padding=[1, 2], auto_pad="SAME_UPPER"),
        case("AveragePool", (1, 2, 7, 8), kernel_shape=[3, 3], strides=[2, 3], ceil_mode=1, count_include_pad=1),
        case("MatMul", (2, 1, 3, 4), (5, 4, 2)),
        case("MatMul", (3,), (3,)),
        case("Resize", (1, 2, 5, 6), None, None, [1, 2, 13, 4], mode="cubic"),
        case("LayerNormalization", (2, 3, 8), (8,), (8,)),
        case("LSTM", (4, 2, 3), (2, 20, 3), (2, 20, 5), hidden_size=5, direction="bidirectional"),
        case("CumSum", (3, 11), 1, reverse=1, exclusive=1),
        case("GatherND", (3, 4, 5), [[-1, 2], [0, -4]]),
        case("ScatterND", (3, 4, 5), [[0, 1], [-1, 2]], (2, 5)),
        case("Expand", (3, 1), [2, 1, 4]),
        case("Slice", (5, 6), [-99, 9], [-100, -99], [0, 1], [-1, -2]),
    ],
}


@pytest.mark.parametrize("opset", CASES)
def test_against_onnx_runtime(opset, tmp_path):
    model = Model(opset)
    for op, operands, attributes in CASES[opset]:
        inputs = (model.input(operand) if isinstance(operand, tuple) else operand for operand in operands)
        model.output(model.node(op, *inputs, **attributes))
    outputs = model.run(tmp_path).outputs
    for (op, _, _), (name, expected) in zip(CASES[opset], model.expected().items(), strict=True):
        assert_close(outputs[name], expected, tolerance=1e-4, name=op)


def test_zeros_infinities_and_nans(tmp_path):
    model = Model()
    x = model.feed(EDGES)
    unary = ["Relu", "Reciprocal", "Sign", "Softplus", "HardSigmoid", "Sigmoid", "Round"]
    model.output(*(model.node(op, x) for op in unary))
    model.output(model.node("Clip", x, float32(-1)), model.node("Max", x, EDGES[::-1]))
    model.output(model.node("Pow", model.feed(np.int32([7, 3, 9])), float32(0.5)))
    model.output(*model.node("DynamicQuantizeLinear", model.feed(np.zeros(4, float32)), results=3))
    outputs = model.run(tmp_path).outputs
    for name, expected in model.expected(optimize=False).items():
        assert_close(outputs[name], expected, tolerance=1e-5, name=name)


def test_functions_and_branches_on_shapes_are_expanded(tmp_path):
    def branch(op):
        result = helper.make_tensor_value_info(op, TensorProto.FLOAT, None)
        return helper.make_graph([helper.make_node(op, ["x"], [op])], op, [], [result])

    model = Model()
    x = model.feed(float32([1, -2, 3]), "x")
    is_long = model.node("Greater", model.node("Size", x), 2)
    y = model.node("mine.Twice", model.node("If", is_long, then_branch=branch("Neg"), else_branch=branch("Abs")))
    proto = model.output(y).proto()
    add = helper.make_node("Add", ["a", "a"], ["b"])
    proto.functions.append(helper.make_function("mine", "Twice", ["a"], ["b"], [add], proto.opset_import[:1]))
    (tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    assert systolab.compile(tmp_path / "model.onnx", backend="cpu")(model.feeds[x]).tolist() == [-2, 4, -6]


def test_an_index_out_of_range_stops_the_run(tmp_path):
    model = Model()
    table = model.array([5, 2])
    model.output(model.node("Gather", table, model.feed(int64([0, 0])), name="embedding"))
    program = systolab.compile(model.save(tmp_path), backend="cpu")
    assert_close(program(int64([-5, 4])), table[[0, 4]])
    with pytest.raises(systolab.SystolabError, match="'embedding' was given an index outside"):
        program(int64([1, 5]))
