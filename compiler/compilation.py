"""A program that has been imported once, and can be compiled for any number of targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from systolab.compiler import pipeline
from systolab.compiler.context import entered, mlir_context
from systolab.compiler.frontends.base import Imported, Request
from systolab.compiler.frontends.loading import load
from systolab.compiler.host.codegen import constant_pool, elf
from systolab.compiler.host.codegen.object_file import emit_object
from systolab.compiler.host.working_memory import WorkingMemory
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.faults import guarded
from systolab.compiler.offload import Offload
from systolab.compiler.placement.marking import mark_rows
from systolab.compiler.placement.report_rows import Row
from systolab.compiler.stages import Stages
from systolab.compiler.user_pass import UserPass
from systolab.errors import InputError
from systolab.signature import Signature
from systolab.target.base import Target

_NO_CONVERSIONS = "--byte-io changes nothing here: this is no quantized model whose inputs or outputs become bytes"


@dataclass(frozen=True)
class ObjectCode:
    data: elf.Pieces
    rows: tuple[Row, ...]
    """What `systolab_account` counts for, by number."""
    stages: Stages
    memory_bytes: Mapping[str, int] = field(default_factory=dict)
    """Of its `code`, `commands`, `weights` and `arena`."""
    recorded_from: Stages | None = None
    """If it holds encoded commands, the stage from which `recompile` can encode them again."""
    working_memory: WorkingMemory | None = None
    """Only for a processor with no operating system."""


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
        if target.host.counts_instructions:
            marking = partial(mark_rows, rows=placed.rows, entry=imported.signature.entry)
            offloads = [*offloads, Offload(convert=[marking])]
        lowered = pipeline.lower(placed.module, placed.snapshots, target, offloads, user_passes)
        return _object_code(lowered, placed.rows, imported.signature, target)


def recompile(
    dump: Path, rows: tuple[Row, ...], signature: Signature, target: Target, offloads: Sequence[Offload]
) -> ObjectCode:
    """Compile a program again from a dump of its stage `pipeline.COMMANDS`."""
    with guarded("encoding the program's commands again"), mlir_context():
        try:
            module = ir.Module.parse(dump.read_bytes())
        except (ir.MLIRError, OSError) as error:
            cause = " ".join(str(error).splitlines()[:2])[:300]
            raise InputError(
                f"{dump}: error: this systolab encodes commands differently, and cannot read this file to encode them"
                f" again, so compile the program from its source: {cause}"
            ) from None
        lowered = pipeline.lower(module.operation, {pipeline.COMMANDS: dump}, target, offloads)
        return _object_code(lowered, rows, signature, target)


def _object_code(lowered: pipeline.Lowered, rows: tuple[Row, ...], signature: Signature, target: Target) -> ObjectCode:
    code = emit_object(lowered.stages[pipeline.LLVM_IR], signature, target.platform)
    data = elf.with_data(code, constant_pool.SYMBOL, lowered.constants, constant_pool.ALIGNMENT)
    sizes = {"code": elf.code_bytes(code), **lowered.data_bytes}
    return ObjectCode(
        data, rows, lowered.stages, sizes, lowered.unencoded if sizes["commands"] else None, lowered.working_memory
    )
