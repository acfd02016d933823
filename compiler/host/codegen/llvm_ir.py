"""From the LLVM dialect to LLVM IR that llvmlite can read."""

import re
import struct

from systolab.compiler.ir.bindings import ir, llvm_translation
from systolab.compiler.ir.diagnostics import diagnosed, error_at
from systolab.compiler.ir.query import find

_FLOAT_TYPE = re.compile(r"\b(?:half|bfloat|float|double)\b")
_TOKEN = re.compile(
    rf"""(?P<string>"[^"]*") | (?P<type>{_FLOAT_TYPE.pattern}) |
    (?<=[ ]) (?: f0x(?P<bits>[0-9A-F]+)
               | (?P<sign>[+-]) (?P<special>inf|qnan|nan|snan) (?:\(0x(?P<payload>[0-9A-Fa-f]+)\))?
               | (?P<decimal>-?\d+\.\d*(?:[eE][+-]?\d+)?) )""",
    re.VERBOSE,
)
_FIELDS = {"half": (5, 10), "bfloat": (8, 7), "float": (8, 23), "double": (11, 52)}
"""The bits of each type's exponent and fraction."""


def translate(module: ir.Operation) -> str:
    for op in find(module, lambda name: name.partition(".")[0] not in ("llvm", "builtin")):
        raise error_at(op, f"'{op.operation.name}' has no lowering to the host's processor")
    with diagnosed():
        text = str(llvm_translation.translate_module_to_llvmir(module))
    return "\n".join(map(respell_floats, text.split("\n")))


def respell_floats(line: str) -> str:
    """Write a line's floats as bit patterns. The bindings' LLVM has spellings that llvmlite's, being older, lacks."""
    if ' c"' in line[:500] or not _FLOAT_TYPE.search(line):
        return line
    kind = "double"

    def respell(token: re.Match[str]) -> str:
        nonlocal kind
        # An instruction names its type once, ahead of all operands of that type.
        kind = token["type"] or kind
        return token[0] if token["string"] or token["type"] else _spelling(_bits(token, kind), kind)

    return _TOKEN.sub(respell, line)


def _bits(token: re.Match[str], kind: str) -> int:
    if token["bits"]:
        return int(token["bits"], 16)
    if token["decimal"]:
        code = {"half": "e", "bfloat": "f", "float": "f", "double": "d"}[kind]
        bits = int.from_bytes(struct.pack(f">{code}", float(token["decimal"])))
        return (bits + 0x8000) >> 16 if kind == "bfloat" else bits
    exponent, fraction = _FIELDS[kind]
    quiet = (token["special"] in ("qnan", "nan")) << (fraction - 1)
    head = (token["sign"] == "-") << exponent | (1 << exponent) - 1
    return head << fraction | quiet | int(token["payload"] or "0", 16)


def _spelling(bits: int, kind: str) -> str:
    if kind in ("half", "bfloat"):
        return f"0x{'H' if kind == 'half' else 'R'}{bits:04X}"
    if kind == "float":
        # A float is written as the double of the same value. Converting a NaN would change its payload.
        is_finite = bits >> 23 & 0xFF != 0xFF
        widened = int.from_bytes(struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4))))
        bits = widened if is_finite else bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    return f"0x{bits:016X}"
