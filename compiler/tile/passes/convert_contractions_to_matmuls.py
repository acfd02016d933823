"""Claim contractions for `tile`. Afterwards every `linalg.matmul` is the array's: row-major, i8 × i8 into i32."""

from functools import partial

from systolab.compiler.contractions.byte_form import via_bytes
from systolab.compiler.contractions.matmul_form import via_matmul
from systolab.compiler.dialect.contraction import Contraction, ContractionOp
from systolab.compiler.dialect.systolic_matmul import TILE
from systolab.compiler.ir import build
from systolab.compiler.ir.bindings import ir, scf
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.origin import Origin, keep_on_host, origin_of
from systolab.compiler.ir.query import Size, expect, find, replace_op, static_shape
from systolab.compiler.ir.structured import generalize
from systolab.compiler.placement import report_rows


def run(root: ir.Operation) -> None:
    for matmul in find(root, "linalg.matmul"):
        generalize(matmul)
    for op in find(root, ContractionOp):
        contraction, origin = Contraction.of(op), origin_of(op)
        if contraction.is_depthwise:
            keep_on_host(op, "a depthwise convolution would use one column of each tile")
            continue
        with working_on(op), ir.InsertionPoint(op), origin.location():
            report_rows.claim("tile", contraction.macs())
            in_bytes = partial(via_bytes, origin=origin, multiply=partial(_multiply, origin=origin), signed_only=True)
            replace_op(op, contraction.init if contraction.is_empty else via_matmul(contraction, origin, in_bytes))


def _multiply(matmul: Contraction, origin: Origin) -> ir.Value:
    operands = matmul.lhs.tensor, matmul.rhs.tensor, matmul.init
    if any(length is None or length % TILE for value in operands for length in static_shape(value)[-2:]):
        with origin.host_work("pad edge tiles", "the array takes whole tiles"):
            report_rows.list_host_work()
    result = _each_of_batch(*operands) if matmul.batch else build.named("linalg.matmul", operands[:2], matmul.init)
    report_rows.mark_claimed(expect(result.owner, ir.OpView))
    return result


def _each_of_batch(lhs: ir.Value, rhs: ir.Value, init: ir.Value) -> ir.Value:
    count, *shape = build.sizes(init)
    loop = scf.ForOp(build.index(0), build.index(count), build.index(1), [init])
    with ir.InsertionPoint(loop.body):
        corner: list[Size] = [loop.induction_variable, 0, 0]
        results = loop.inner_iter_args[0]
        a, b = (build.sliced(value, corner, [1, *build.sizes(value)[1:]], drop=1) for value in (lhs, rhs))
        product = build.named("linalg.matmul", [a, b], build.sliced(results, corner, [1, *shape], drop=1))
        scf.YieldOp([build.inserted(product, results, corner, [1, *shape])])
    return loop.result
