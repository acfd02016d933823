"""The way from an imported program to LLVM IR."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from systolab.compiler.extension import Extension
from systolab.compiler.host import memory
from systolab.compiler.host import steps as host
from systolab.compiler.host.codegen import constant_pool
from systolab.compiler.host.codegen.elf import Pieces
from systolab.compiler.host.codegen.llvm_ir import translate
from systolab.compiler.ir.bindings import ir
from systolab.compiler.offload import Offload
from systolab.compiler.pass_manager import Step, run_passes
from systolab.compiler.placement import report_rows
from systolab.compiler.stages import Stages
from systolab.target.base import Target

LLVM_IR = "08_llvm.ll"


@dataclass(frozen=True)
class Placed:
    """A program whose operations each know where they will run."""

    module: ir.Operation
    rows: tuple[report_rows.Row, ...]
    snapshots: Mapping[str, ir.Operation]


def place(
    module: ir.Operation,
    target: Target,
    offloads: Sequence[Offload],
    unclaimed_reason: str | None,
    extensions: Sequence[Extension] = (),
    *,
    verify: bool = True,
) -> Placed:
    """Stage 00. Without `offloads` contractions are not recognized, so the result can check a run that has them."""
    snapshots = {}

    def stage(name: str, *steps: Step) -> None:
        run_passes(module, *steps, target=target, verify=verify)
        snapshots[name] = module.clone(ip=False).operation

    stage("00_1_imported.mlir", *host.NORMALIZE)
    stage(
        "00_2_contractions.mlir",
        "raise-contractions, canonicalize" if offloads else "",
        "split-transposed-convolutions",
    )
    claims = [step for offload in offloads for step in offload.claim]
    leftovers = [partial(extension.lower_to_host, reason=unclaimed_reason) for extension in extensions]
    run_passes(module, *claims, *leftovers, "canonicalize", target=target, verify=verify)
    rows = report_rows.collect(module, unclaimed_reason)
    stage("00_3_placed.mlir", *host.LOWER_UNCLAIMED, "canonicalize")
    return Placed(module, rows, snapshots)


def lower(placed: Placed, target: Target, offloads: Sequence[Offload]) -> tuple[Stages, Pieces]:
    """Stages 01 to 08, and the pool of large constants that the last of them declares."""

    def each(stage: str) -> list[Step]:
        return [step for offload in offloads for step in getattr(offload, stage)]

    constants: list[bytes | memoryview] = []

    def pool_constants(module: ir.Operation) -> None:
        constants.extend(constant_pool.extract(module))

    stages: dict[str, Sequence[Step]] = {
        "01_tiled.mlir": each("tile"),
        "02_padded.mlir": each("pad"),
        "03_bufferized.mlir": host.BUFFERIZE,
        "04_entry_wrapped.mlir": ["create-c-interface-entry-wrappers", *host.FREE_BUFFERS, memory.check_limit],
        "05_systolic_memref.mlir": each("convert"),
        "06_systolic_call.mlir": [*each("lower"), "lower-accounts-to-func-call"],
        "07_llvm.mlir": [*host.LOWER, pool_constants, "flatten-large-constants"],
    }
    module = placed.module
    snapshots: dict[str, ir.Operation | str] = dict(placed.snapshots)
    for name, steps in stages.items():
        run_passes(module, *steps, target=target)
        snapshots[name] = module.clone(ip=False).operation
    snapshots[LLVM_IR] = translate(module)
    return Stages(snapshots, constants), constants
