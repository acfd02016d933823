"""Lowers the dialects in which frameworks export programs to linalg and the dialects around it."""

from systolab.compiler.ir.bindings import import_late, ir
from systolab.compiler.ir.diagnostics import error_at
from systolab.compiler.ir.query import find
from systolab.compiler.pass_manager import run_passes

_LOADED_BY = {b"chlo": "stablehlo-legalize-quant-to-math", b"vhlo": "stablehlo-legalize-to-vhlo"}
"""The bindings cannot register these dialects, but a pass loads those that it depends on."""
_UNWRAP = {
    "chlo": "chlo-legalize-to-stablehlo",
    "stablehlo": "stablehlo-legalize-composite-to-call, stablehlo-legalize-deprecated-ops{fail-on-unused=false}",
    "quant": "lower-quant-ops",
}
_LOWER = {
    "tosa": "tosa-infer-shapes, spread-tosa-transposed-convolutions, func.func(tosa-optional-decompositions),"
    " convert-quantized-tosa, resolve-tosa-slices, keep-operands-unsigned, tosa-to-scf, tosa-to-mlprogram,"
    " func.func(tosa-to-linalg-named, tosa-to-linalg, tosa-to-tensor)",
    "stablehlo": "convert-stablehlo-convolutions, keep-operands-unsigned, stablehlo-legalize-to-linalg,"
    " convert-stablehlo-control-flow-to-scf",
    "standalone": "convert-systolic-to-linalg",
    "shape": "convert-shape-constraints, canonicalize, shape-to-shape-lowering, convert-shape-to-std",
}
_NO_LOWERING = ("async", "chlo", "gpu", "quant", "sparse_tensor", "stablehlo", "tosa", "vhlo")


def load_hidden_dialects(data: bytes) -> None:
    """Load those of StableHLO's companions that text or bytecode may use."""
    for dialect, loader in _LOADED_BY.items():
        if dialect in data:
            run_passes(ir.Module.create().operation, loader)


def unwrap(module: ir.Module) -> None:
    """What must come before the entry's signature is read: functions become `func.func`, and types plain."""
    if "vhlo" in _dialects(module):
        version = import_late("_mlir_libs._stablehlo").get_current_version()
        run_passes(module.operation, f"vhlo-to-version{{target={version}}}, vhlo-legalize-to-stablehlo")
    present = _dialects(module)
    run_passes(module.operation, *(steps for dialect, steps in _UNWRAP.items() if dialect in present))
    if "stablehlo" in present:
        run_passes(module.operation, "stablehlo-legalize-quant-to-math, chlo-legalize-to-stablehlo")
    if present & {"tosa", "quant"}:
        run_passes(module.operation, "strip-quantized-types")


def lower(module: ir.Module) -> None:
    """Lower the frameworks' dialects to linalg and the dialects around it. Afterwards all integers are signless."""
    present = _dialects(module)
    for dialect, steps in _LOWER.items():
        if dialect in present:
            run_passes(module.operation, steps)
            present = _dialects(module)
    run_passes(module.operation, "make-integers-signless")
    if "stablehlo" in present:
        # Their regions have been lowered by now, and no longer depend on signed types.
        run_passes(module.operation, "convert-stablehlo-scatter-to-loops, convert-stablehlo-sort-to-loops")
    if "tosa" in present:
        # Last, as `arith` has no unsigned constants.
        run_passes(module.operation, "func.func(tosa-to-arith{include-apply-rescale})")
    for op in find(module.operation, lambda name: name.partition(".")[0] in _NO_LOWERING):
        if op.operation.name == "tosa.const_shape" and not any(True for _ in op.result.uses):
            op.erase()
        elif not any(op.operation.name.endswith(ending) for ending in (".return", ".yield", ".const_shape")):
            raise error_at(op, f"'{op.operation.name}' has no lowering to the host's processor")
    run_passes(module.operation, "refuse-unsupported-types, refuse-deep-loops")


def _dialects(module: ir.Module) -> set[str]:
    names = set()

    def note(op: ir.Operation) -> ir.WalkResult:
        names.add(op.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(note)
    return {name.partition(".")[0] for name in names}
