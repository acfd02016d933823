"""Give each public function `@f` a wrapper `@f_entry` for C to call, whose results are out-parameters.

C sees `_mlir_ciface_f_entry`, which takes a pointer to a descriptor for each memref. A scalar result goes to a memref
of rank 0. The caller may not know a dynamic result's sizes, so its descriptor goes to the runtime, to fill or check.
"""

from systolab.compiler.ir import build, symbols
from systolab.compiler.ir.bindings import func, ir, memref
from systolab.compiler.ir.constants import dtype_of
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import shaped_type


def run(root: ir.Operation) -> None:
    for function in symbols.functions(root):
        name = symbols.wrapper_name(function.sym_name.value)
        if function.is_external or not symbols.is_public(function) or symbols.is_wrapper(function):
            continue
        if (namesake := symbols.lookup(root, name)) is not None:
            if symbols.is_wrapper(namesake):
                continue
            symbols.rename(namesake, name)
        with ir.InsertionPoint.after(function), function.location:
            _wrap(function, name)


def _wrap(function: func.FuncOp, name: str) -> None:
    inputs, results = function.type.inputs, function.type.results
    if any(isinstance(kind, ir.RankedTensorType | ir.UnrankedTensorType) for kind in [*inputs, *results]):
        raise error_at(function, "C cannot pass tensors; run one-shot-bufferize{bufferize-function-boundaries} first")

    wrapper = func.FuncOp(name, ([*inputs, *map(_out_parameter, results)], []))
    wrapper.attributes[symbols.C_INTERFACE] = ir.UnitAttr.get()
    with ir.InsertionPoint(wrapper.add_entry_block()):
        arguments = list(wrapper.arguments)
        call = func.CallOp(function, arguments[: len(inputs)])
        for result, out in zip(call.results, arguments[len(inputs) :], strict=True):
            if not isinstance(result.type, ir.MemRefType):
                memref.store(result, out, [])
            else:
                memref.copy(result, out if result.type.has_static_shape else _room_for(result, out, wrapper))
        func.ReturnOp([])


def _out_parameter(result: ir.Type) -> ir.Type:
    if not isinstance(result, ir.MemRefType):
        return ir.MemRefType.get([], result)
    return (
        ir.MemRefType.get(result.shape, result.element_type) if result.has_static_shape else ir.Type.parse("!llvm.ptr")
    )


def _room_for(result: ir.Value, descriptor: ir.Value, wrapper: func.FuncOp) -> ir.Value:
    """The memref that a caller's descriptor points to, once the runtime has made it fit `result`."""
    rank, element = shaped_type(result).rank, shaped_type(result).element_type
    dtype = dtype_of(element)
    if dtype is None:
        raise error_at(wrapper, f"C has no type for the elements of {result.type}")
    for axis, length in enumerate(build.sizes(result)):
        numbers = [build.index(number) for number in (rank, dtype.itemsize, axis, length)]
        symbols.call_runtime(wrapper, "systolab_size_result", [descriptor, *numbers])
    fields = ir.Type.parse(f"!llvm.struct<(ptr, ptr, i64, array<{rank} x i64>, array<{rank} x i64>)>")
    loaded = ir.Operation.create("llvm.load", [fields], [descriptor]).result
    kind = ir.MemRefType.get(shaped_type(result).shape, element)
    return ir.Operation.create("builtin.unrealized_conversion_cast", [kind], [loaded]).result
