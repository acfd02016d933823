"""Replace each sum of products of integers, of up to 16 bits, by a `standalone.contraction` on tensors."""

from systolab.compiler.contractions.factors import NotOffloadable
from systolab.compiler.contractions.recognize import recognize
from systolab.compiler.ir.bindings import bufferization, ir
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.origin import keep_on_host
from systolab.compiler.ir.query import element_type, find, replace_op
from systolab.compiler.ir.structured import Structured


def run(root: ir.Operation) -> None:
    for op in find(root, lambda name: name.startswith("linalg.")):
        nest = Structured.of(op)
        if nest and nest.sums_products() and all(isinstance(element_type(o), ir.IntegerType) for o in nest.outputs):
            with working_on(op, can_be_pinned=False), ir.InsertionPoint(op), op.location:
                _raise(nest)


def _raise(nest: Structured) -> None:
    try:
        contractions = [recognize(nest, output) for output in range(len(nest.outputs))]
    except NotOffloadable as reason:
        keep_on_host(nest.op, str(reason))
        return
    results = [contraction.emit() for contraction in contractions]
    if not nest.op.results:
        for result, buffer in zip(results, nest.outputs, strict=True):
            bufferization.materialize_in_destination(None, result, buffer, writable=True)
        results = []
    replace_op(nest.op, *results)
