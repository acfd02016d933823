"""The C header through which a driver calls a compiled program."""

from systolab.compiler.ir.symbols import wrapper_name
from systolab.signature import Port, Signature

HEADER_NAME = "program.h"

_C_TYPES = {
    "bool": "bool",
    "float16": "_Float16",
    "bfloat16": "uint16_t",
    "float32": "float",
    "float64": "double",
    "complex64": "float _Complex",
    "complex128": "double _Complex",
}

_HEADER = """\
/* The entry of a program that systolab compiled. Tensors are dense and row-major, and no two arguments overlap.
 * For a result with a `?` size, pass a descriptor of the right sizes, or a zeroed one and {free}() its `allocated`.
 */
#ifndef SYSTOLAB_PROGRAM_H
#define SYSTOLAB_PROGRAM_H

#include <stdbool.h>

#include "systolab/memref.h"
{conversions}{macros}
#ifdef __cplusplus
{cxx_types}
extern "C" {{
#else
{c_types}
#endif
void _mlir_ciface_{wrapper}({parameters});
{functions}
#ifdef __cplusplus
}}
#endif

#endif
"""


def c_ports(signature: Signature) -> dict[str, Port]:
    """Parameters are numbered: a model's names for them are text, and must not become C."""
    ports = {f"arg{i}": port for i, port in enumerate(signature.inputs)}
    return ports | {f"out{i}": port for i, port in enumerate(signature.results)}


def c_header(signature: Signature, macros: str = "", functions: str = "", free: str = "free") -> str:
    """`macros` and `functions` are further declarations, and `free` releases a result."""
    ports = c_ports(signature)
    conversions = "".join(_describe_conversion(name, port) for name, port in ports.items())
    ports = {name: port.at_entry for name, port in ports.items()}
    arrays = {name: port for name, port in ports.items() if port.kind != "scalar"}
    parameters = [
        f"program_{name} *{name}" if name in arrays else f"{c_element(port)} {name}" for name, port in ports.items()
    ]
    return _HEADER.format(
        c_types="\n".join(f"typedef {_c_memref(port)} program_{name}; /* {port} */" for name, port in arrays.items()),
        cxx_types="\n".join(
            f"using program_{name} = systolab::MemRef<{c_element(port)}, {len(port.shape)}>;"
            for name, port in arrays.items()
        ),
        conversions=conversions,
        macros=macros,
        functions=functions,
        free=free,
        wrapper=wrapper_name(signature.entry),
        parameters=", ".join(parameters) or "void",
    )


def _describe_conversion(name: str, port: Port) -> str:
    if (conversion := port.conversion) is None:
        return ""
    source, result = (f"the model's {port}", name) if name.startswith("arg") else (name, f"the model's {port}")
    moves = f", reshaped to {list(conversion.axes)} and transposed by {list(conversion.order)}" * (
        len(conversion.axes) > 1
    )
    lines = [f"/* {result} has the elements of {source}{moves}. */"]
    if conversion.scale is not None:
        lines += [
            "/* The model's value is (byte - zero point) * scale. */",
            f"#define PROGRAM_{name.upper()}_SCALE {conversion.scale.hex()}f /* {conversion.scale:.7g} */",
            f"#define PROGRAM_{name.upper()}_ZERO_POINT ({conversion.zero_point})",
        ]
    return "\n" + "\n".join(lines) + "\n"


def c_element(port: Port) -> str:
    return _C_TYPES.get(port.dtype.name, f"{port.dtype.name}_t")


def _c_memref(port: Port) -> str:
    element, rank = c_element(port), len(port.shape)
    return f"SYSTOLAB_MEMREF({element}, {rank})" if rank else f"SYSTOLAB_MEMREF_SCALAR({element})"
