"""Keep bufferization from computing in place in a public function's tensor arguments, which are the caller's."""

from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir


def run(root: ir.Operation) -> None:
    read_only = ir.DictAttr.get({"bufferization.writable": ir.BoolAttr.get(False)})
    for function in filter(symbols.is_public, symbols.functions(root)):
        is_tensor = [isinstance(kind, ir.RankedTensorType) for kind in function.type.inputs]
        if any(is_tensor):
            function.arg_attrs = ir.ArrayAttr.get([read_only if flag else ir.DictAttr.get({}) for flag in is_tensor])
