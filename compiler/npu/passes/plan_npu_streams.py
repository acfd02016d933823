"""Give each buffer of a function that `--choose-npu-streams` marked a fixed place, and move its layers to a stream.

Constants go into one global, arguments are used where they lie, and the other buffers share one arena with the host's
operands. A function is first inlined into its C wrapper, so that the npu can write results where the caller wants them.
"""

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.faults import working_on
from systolab.compiler.ir.query import body, enclosing, expect, find, replace_op
from systolab.compiler.npu.dialect.layers import LayerOp
from systolab.compiler.npu.dialect.streams import RECORDED
from systolab.compiler.npu.lowering.program import npu_target
from systolab.compiler.npu.streams.rewriting import rewrite
from systolab.target.base import Target


def run(root: ir.Operation, *, target: Target) -> None:
    for function in symbols.functions(root):
        if RECORDED in function.attributes:
            del function.attributes[RECORDED]
            if find(function, LayerOp):
                npu, function = npu_target(target), _inlined(function, root)
                with working_on(function):
                    # Bursts are cut at multiples of this, so a buffer that starts at one takes the fewest.
                    rewrite(function, npu.burst_beats * npu.bus_bytes)


def _inlined(function: func.FuncOp, module: ir.Operation) -> func.FuncOp:
    """The function that now holds the layers: the wrapper, if nothing else calls a function that has results."""
    calls = [call for call in find(module, func.CallOp) if call.callee.value == function.sym_name.value]
    if len(calls) != 1 or not function.type.results or find(module, "func.constant"):
        return function
    (call,) = calls
    wrapper = expect(enclosing(call, "func.func").opview, func.FuncOp)
    if not symbols.is_wrapper(wrapper) or call.operation.block != body(wrapper) or find(wrapper, LayerOp):
        return function
    for argument, value in zip(function.arguments, call.operands, strict=True):
        argument.replace_all_uses_with(value)
    *operations, returned = body(function).operations
    for op in operations:
        op.move_before(call)
    replace_op(call, *returned.operands)
    function.erase()
    return wrapper
