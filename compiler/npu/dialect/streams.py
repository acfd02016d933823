"""The operations with which a function runs a stream of commands that is recorded at compile time.

The commands themselves lie in a function of their own, which the program never calls. There an address is a constant,
whose top four bits are the number of a base register. `standalone.npu_end_part` cuts them into parts, counted from 0.
"""

from enum import IntEnum

from systolab.compiler.dialect.base import Accesses, Standalone
from systolab.compiler.ir.bindings import ext, ir

_DEVICE = [Accesses(device=True)]

RECORDED = "standalone.npu_recorded"
"""The attribute of a function whose layers will become a stream."""

WINDOW_BYTES = 1 << 28
"""How many addresses each base register has while a stream is recorded."""

WEIGHTS_BASE, ARENA_BASE, FIRST_ARGUMENT_BASE = 1, 2, 3
"""As in runtime/npu/stream.h."""


class Ending(IntEnum):
    SUBMITTED = 0
    """The host only submits the part, and goes on with its own work."""
    AWAITED = 1
    """The host waits for its results while later parts run."""
    DRAINED = 2
    """The host waits for it before it submits more."""


class EndPartOp(Standalone.Operation, name="npu_end_part", traits=_DEVICE):
    ending: ir.StringAttr
    """The name of an `Ending`, in lower case."""


class OpenOp(Standalone.Operation, name="npu_stream_open", traits=[Accesses(reads=(0,), writes=(1,), device=True)]):
    """Begins a run of the function `commands`. The result is the arena as the host must use it, which may be a copy."""

    view: ext.Result[ir.MemRefType]
    weights: ext.Operand[ir.MemRefType]
    arena: ext.Operand[ir.MemRefType]
    commands: ir.FlatSymbolRefAttr


class BindOp(Standalone.Operation, name="npu_stream_bind", traits=[Accesses(reads=(0,), writes=(0,), device=True)]):
    """Gives the next base register to an argument. Unless `in_place` holds, the npu gets a copy."""

    buffer: ext.Operand[ir.MemRefType]
    in_place: ext.Operand[ir.IntegerType]


class ArgumentInOp(Standalone.Operation, name="npu_stream_copy_in", traits=[Accesses(reads=(0,), device=True)]):
    """Fills the npu's copy of a bound argument, if it has one."""

    buffer: ext.Operand[ir.MemRefType]
    base: ir.IntegerAttr


class ArgumentOutOp(Standalone.Operation, name="npu_stream_copy_out", traits=[Accesses(writes=(0,), device=True)]):
    """Fills a bound argument from the npu's copy, if it has one."""

    buffer: ext.Operand[ir.MemRefType]
    base: ir.IntegerAttr


class SubmitOp(Standalone.Operation, name="npu_stream_submit", traits=_DEVICE):
    """Lets the npu run to the end of a part."""

    part: ir.IntegerAttr


class WaitOp(Standalone.Operation, name="npu_stream_wait", traits=_DEVICE):
    """Returns when the results of a part, and of all before it, are in memory."""

    part: ir.IntegerAttr


class CloseOp(Standalone.Operation, name="npu_stream_close", traits=_DEVICE):
    """Ends a run, once its last part has been waited for. The host may go on using the arena."""
