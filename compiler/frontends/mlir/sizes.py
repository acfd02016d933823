"""`--size` for a TOSA program, whose shapes all follow from those of its inputs."""

from collections.abc import Mapping

from systolab.compiler.ir.bindings import func, ir
from systolab.compiler.ir.query import body, element_type, shaped_type, static_shape, users
from systolab.errors import InputError


def fix_sizes(entry: func.FuncOp, sizes: Mapping[str, int]) -> set[str]:
    """Give the `?` that is called `argN.AXIS` its size, if only TOSA uses that argument. Returns the names it took."""
    taken, arguments = set(), list(body(entry).arguments)
    for position, argument in enumerate(arguments if sizes else ()):
        is_tosa = all(user.operation.name.startswith("tosa.") for user in users(argument))
        if not is_tosa or not isinstance(argument.type, ir.RankedTensorType):
            continue
        shape = shaped_type(argument).shape
        for axis, length in enumerate(static_shape(argument)):
            if length is None and (name := f"arg{position}.{axis}") in sizes:
                if not 1 <= sizes[name] < 2**31:
                    raise InputError(f"the size '{name}' must be from 1 to {2**31 - 1:,}, not {sizes[name]}")
                shape[axis] = sizes[name]
                taken.add(name)
        argument.set_type(ir.RankedTensorType.get(shape, element_type(argument)))
    if taken:
        kind = ir.FunctionType.get([argument.type for argument in arguments], entry.type.results)
        entry.attributes["function_type"] = ir.TypeAttr.get(kind)
    return taken
