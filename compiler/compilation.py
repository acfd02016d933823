"""A program that has been imported once, and can be compiled for any number of targets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from systolab.compiler import pipeline
from systolab.compiler.context import entered, mlir_context
from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.frontends.loading import load
from systolab.compiler.host.codegen import constant_pool, elf
from systolab.compiler.host.codegen.object_file import emit_object
from systolab.compiler.ir.faults import guarded
from systolab.compiler.offload import Offload
from systolab.compiler.placement.report_rows import Row
from systolab.compiler.stages import Stages
from systolab.compiler.user_pass import UserPass
from systolab.target.base import Target

_NO_CONVERSIONS = "--byte-io changes nothing here: this is no quantized model whose inputs or outputs become bytes"


@dataclass(frozen=True)
class ObjectCode:
    data: elf.Pieces
    rows: tuple[Row, ...]
    """What `systolab_account` counts for, by number."""
    stages: Stages


def import_program(source: object, request: Request) -> Imported:
    with guarded("reading the program"), mlir_context():
        imported = load(source, request)
    signature = imported.signature
    if request.byte_io and not any(port.conversion for port in (*signature.inputs, *signature.results)):
        return replace(imported, notices=(*imported.notices, _NO_CONVERSIONS))
    return imported


def compile_program(
    imported: Imported,
    target: Target,
    offloads: Sequence[Offload],
    unclaimed_reason: str | None = None,
    user_passes: Sequence[UserPass] = (),
) -> ObjectCode:
    """`unclaimed_reason` is what the report says of the contractions that `offloads` leave to the host."""
    with guarded("compiling the program"), entered(imported.module.context):
        module = imported.module.operation.clone(ip=False).operation
        placed = pipeline.place(module, target, offloads, unclaimed_reason, imported.extensions, user_passes)
        stages, constants = pipeline.lower(placed, target, offloads, user_passes)
        code = emit_object(stages[pipeline.LLVM_IR], imported.signature, target.platform)
        data = elf.with_data(code, constant_pool.SYMBOL, constants, constant_pool.ALIGNMENT)
        return ObjectCode(data, placed.rows, stages)
