"""Softmax, norms and wide sums, as `standalone`'s operations on rows."""

from systolab.compiler.dialect.quantized import Addend
from systolab.compiler.dialect.rows import Rows, WideSum
from systolab.compiler.frontends.onnx.emit.layout import inverse
from systolab.compiler.frontends.onnx.emit.tensors import Tensor
from systolab.compiler.frontends.onnx.graph.nodes import Node
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.constants import tensor_constant
from systolab.compiler.ir.query import expect


def on_rows(node: Node, values: Tensor, *masks: Tensor) -> Tensor:
    """A softmax or a norm. The rows keep the order in which they lie."""
    last = values.rank - 1
    order = [*(axis for axis in values.layout.axis_order() if axis != last), last]
    rows = Rows(values.transposed(order).value(), values.unsigned, node.attributes["zero_point"])
    op = node.attributes["numbers"].on(rows, node.attributes["clamp"], *(m.transposed(order).value() for m in masks))
    return Tensor.of(op.emit(), node.results[0].dtype).transposed(inverse(order))


def wide_sum(node: Node, values: Tensor, residual: Tensor | None = None) -> Tensor:
    """Sums come straight from a layer, so their buffer has its channels last."""
    own_zero, other_zero = node.attributes["zero_points"]
    rows = Rows(expect(values.buffer, ir.Value), values.unsigned, own_zero)
    addend = None
    if residual is not None:
        addend = Addend(residual.value_like(values), residual.unsigned, other_zero, node.attributes["factor"])
    op = WideSum(rows, tensor_constant(node.attributes["scale"]), addend, node.attributes["shift"])
    return values.holding(op.emit(), node.results[0].dtype)
