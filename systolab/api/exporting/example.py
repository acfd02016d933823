"""The example `main` of an exported program."""

import math

from systolab.api.header import c_element, c_ports
from systolab.compiler.ir.symbols import wrapper_name
from systolab.signature import Port, Signature

_EXAMPLE_SIZE = 8
"""What the example gives each `?` size of an input."""

_MAIN = """\
/* Calls the program once. Fill the inputs before the call, and read the outputs after it. */
#include "program.h"

/* They start on a cache line, so that the accelerator can use them where they lie. */
{arrays}

int main(void) {{
{body}
  return 0;
}}
"""


def example_main(signature: Signature) -> str:
    arrays, before, after, arguments = [], [], [], []
    for name, declared in c_ports(signature).items():
        port = declared.at_entry
        if port.kind == "scalar":
            arrays.append(f"{c_element(port)} {name}_data;")
            arguments.append(f"{name}_data")
            continue
        arguments.append(f"&{name}")
        if name.startswith("out") and None in port.shape:
            before.append(f"program_{name} {name} = {{0}}; /* The program sizes and allocates it. */")
            after.append(f"systolab_free({name}.allocated);")
            continue
        sizes, strides = _layout(port)
        length = port.offset + 1 + sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
        arrays.append(f"_Alignas(64) {c_element(port)} {name}_data[{max(length, 1)}]; /* {port} */")
        shape = "".join(f", {{{', '.join(map(str, numbers))}}}" for numbers in (sizes, strides) if numbers)
        before.append(f"program_{name} {name} = {{{name}_data, {name}_data, {port.offset}{shape}}};")
    call = f"_mlir_ciface_{wrapper_name(signature.entry)}({', '.join(arguments)});"
    return _MAIN.format(arrays="\n".join(arrays), body="\n".join(f"  {line}" for line in (*before, call, *after)))


def _layout(port: Port) -> tuple[list[int], list[int]]:
    sizes = [_EXAMPLE_SIZE if size is None else size for size in port.shape]
    dense = [math.prod(sizes[axis + 1 :]) for axis in range(len(sizes))]
    return sizes, [own or default for own, default in zip(port.strides or dense, dense, strict=True)]
