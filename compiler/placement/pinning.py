"""Keeps chosen operations from the accelerators."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from systolab.compiler.host.passes import convert_contractions_to_linalg, convert_quantized_to_linalg
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.origin import describe, origin_of
from systolab.compiler.ir.query import find
from systolab.compiler.offload import Offload

Pins = Mapping[str | None, str]
"""Why the operations at each location stay on the host."""

_INITIALIZERS = ("linalg.fill", "linalg.broadcast")
_INITIALIZING = "starts the sums from their bias, or from zero"


def pinning(pins: Pins, dialects: Sequence[str] = ()) -> Offload:
    """Steps that run before the accelerators', and lower the pinned operations for the host.

    A pinned operation of a block's dialect, one of `dialects`, is only marked with its reason, so no block claims it.
    """

    def is_work(name: str) -> bool:
        return name.partition(".")[0] in ("linalg", "tensor", "standalone", *dialects)

    def pin(module: ir.Operation) -> None:
        for op in find(module, is_work) if pins else ():
            if reason := pins.get(describe(origin_of(op).place)):
                reason = _INITIALIZING if op.operation.name in _INITIALIZERS else reason
                op.operation.location = replace(origin_of(op), reason=reason, is_pinned=True).location()
                is_contraction = op.operation.name == "standalone.contraction"
                (convert_contractions_to_linalg if is_contraction else convert_quantized_to_linalg).run(op)

    return Offload(claim=[pin])
