"""The way from an imported program to LLVM IR."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from systolab.compiler.extension import Extension
from systolab.compiler.host import footprint, memory, working_memory
from systolab.compiler.host import steps as host
from systolab.compiler.host.codegen import constant_pool
from systolab.compiler.host.codegen.elf import Pieces
from systolab.compiler.host.codegen.llvm_ir import translate
from systolab.compiler.ir.bindings import ir
from systolab.compiler.offload import Offload
from systolab.compiler.pass_manager import Step, run_passes
from systolab.compiler.placement import report_rows
from systolab.compiler.stages import Stages
from systolab.compiler.user_pass import STAGES, UserPass
from systolab.target.base import Target

COMMANDS = "05_systolic_memref.mlir"
"""The last stage that does not depend on how an accelerator's commands are encoded."""
LLVM_IR = "08_llvm.ll"


@dataclass(frozen=True)
class Placed:
    """A program whose operations each know where they will run."""

    module: ir.Operation
    rows: tuple[report_rows.Row, ...]
    snapshots: Mapping[str, ir.Operation]


@dataclass
class _Run:
    """Takes a module through stages and the user's passes around them, and keeps a copy of it after each."""

    module: ir.Operation
    target: Target
    user_passes: Sequence[UserPass]
    verify: bool = True
    snapshots: dict[str, ir.Operation] = field(default_factory=dict)

    def stage(self, stage: str, *steps: Step) -> None:
        """The dumps' names sort in the order of their making."""
        dump = STAGES[stage]
        for number, name in enumerate((each.name for each in self.user_passes if each.before == stage), 1):
            self._record(f"{dump}.before{number}.{name}.mlir", name)
        self._record(f"{dump}.mlir", *steps)
        for number, name in enumerate((each.name for each in self.user_passes if each.after == stage), 1):
            self._record(f"{dump}.then{number}.{name}.mlir", name)

    def _record(self, file: str, *steps: Step) -> None:
        run_passes(self.module, *steps, target=self.target, user_passes=self.user_passes, verify=self.verify)
        self.snapshots[file] = self.module.clone(ip=False).operation


@dataclass(frozen=True)
class Lowered:
    stages: Stages
    constants: Pieces
    """The pool of large constants, which the last stage declares."""
    data_bytes: Mapping[str, int]
    unencoded: Stages | None
    """The input of stage 06, named `COMMANDS`. None if a user's pass runs later, which could not be repeated."""
    working_memory: working_memory.WorkingMemory | None


def place(
    module: ir.Operation,
    target: Target,
    offloads: Sequence[Offload],
    unclaimed_reason: str | None,
    extensions: Sequence[Extension] = (),
    user_passes: Sequence[UserPass] = (),
    *,
    verify: bool = True,
) -> Placed:
    """Stage 00. Without `offloads` contractions are not recognized, so the result can check a run that has them."""
    run = _Run(module, target, user_passes, verify)
    run.stage("imported", *host.NORMALIZE)
    run.stage("contractions", "raise-contractions, canonicalize" if offloads else "", "split-transposed-convolutions")
    claims = [step for offload in offloads for step in offload.claim]
    leftovers = [partial(extension.lower_to_host, reason=unclaimed_reason) for extension in extensions]
    rows: list[report_rows.Row] = []

    def list_rows(module: ir.Operation) -> None:
        rows.extend(report_rows.collect(module, unclaimed_reason))

    run.stage("placed", *claims, *leftovers, "canonicalize", list_rows, *host.LOWER_UNCLAIMED, "canonicalize")
    return Placed(module, tuple(rows), run.snapshots)


def lower(
    module: ir.Operation,
    earlier: Mapping[str, ir.Operation | Path],
    target: Target,
    offloads: Sequence[Offload],
    user_passes: Sequence[UserPass] = (),
) -> Lowered:
    """Those of the stages 01 to 08 that come after the `earlier` ones, which `module` has been through."""

    def each(stage: str) -> list[Step]:
        return [step for offload in offloads for step in getattr(offload, stage)]

    constants: list[bytes | memoryview] = []

    data_bytes: dict[str, int] = {}

    def measure(module: ir.Operation) -> None:
        data_bytes.update(footprint.data_bytes(module))

    working: working_memory.WorkingMemory | None = None

    def measure_working_memory(module: ir.Operation) -> None:
        nonlocal working
        working = working_memory.measure(module) if target.platform.is_bare_metal else None

    def pool_constants(module: ir.Operation) -> None:
        constants.extend(constant_pool.extract(module))

    stages: dict[str, Sequence[Step]] = {
        "tiled": each("tile"),
        "padded": each("pad"),
        "bufferized": host.BUFFERIZE,
        "entry_wrapped": ["create-c-interface-entry-wrappers", *host.FREE_BUFFERS, memory.check_limit],
        "systolic_memref": each("convert"),
        "systolic_call": [*each("lower"), "lower-accounts-to-func-call", measure],
        "llvm": [*host.VECTORIZE, measure_working_memory, *host.LOWER, pool_constants, "flatten-large-constants"],
    }
    run = _Run(module, target, user_passes)
    for name, steps in stages.items():
        if STAGES[name] > max(earlier):
            run.stage(name, *steps)
    snapshots = {**earlier, **run.snapshots}
    calls = f"{STAGES['systolic_call']}.mlir"
    can_repeat = {name for name in snapshots if name > calls} == {f"{STAGES['llvm']}.mlir"}
    unencoded = Stages({COMMANDS: snapshots[max(name for name in snapshots if name < calls)]}) if can_repeat else None
    return Lowered(
        Stages({**snapshots, LLVM_IR: translate(module)}, constants), constants, data_bytes, unencoded, working
    )
