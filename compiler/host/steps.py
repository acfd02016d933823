"""The host's steps in each stage of the pipeline."""

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find
from systolab.compiler.pass_manager import run_passes


def _drop_equivalent_results(module: ir.Operation) -> None:
    """Upstream's pass changes a function's type, and forgets the places that take its address."""
    if not find(module, "func.constant"):
        run_passes(module, "drop-equivalent-buffer-results")


NORMALIZE = (
    "convert-elementwise-to-linalg, insert-size-checks",
    "lift-cf-to-scf, func.func(lower-vector-mask), decompose-aggregates, canonicalize, cse",
    "fold-uniform-operands, raise-rows, sink-widenings, drop-met-requirements, canonicalize",
)
"""Stage 00, first: bring a frontend's output into the few forms that the recognizer and `report_rows` know."""

LOWER_UNCLAIMED = ("convert-contractions-to-linalg, convert-quantized-to-linalg, outline-matmuls",)
"""Stage 00, last: lower for the host the operations that no accelerator claimed."""

BUFFERIZE = (
    "canonicalize, fuse-elementwise, canonicalize, expand-splat-constants",
    "unshare-destinations, cut-long-chains, protect-tensor-arguments, drop-deallocations",
    "one-shot-bufferize{bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map"
    " allow-return-allocs-from-loops}",
    "canonicalize",
    _drop_equivalent_results,
    "cse, canonicalize, scf-forall-to-for",
    "buffer-loop-hoisting, promote-buffers-to-stack{max-alloc-size-in-bytes=256}",
)
"""Stage 03: from tensors to memrefs."""

FREE_BUFFERS = (
    "buffer-deallocation-pipeline{private-function-dynamic-ownership}",
    "convert-bufferization-to-memref, optimize-allocation-liveness",
)
"""Stage 04. It runs after the entry wrappers are created, because they are the last owners of the results."""

VECTORIZE = (
    # Small operations gain nothing from vectors, and are easier to read as loops.
    "outline-loop-nests, conv-vectorization{min-work=4096}, matmul-vectorization{min-work=4096}",
)
"""Stage 07, first. No later step allocates on the heap."""

LOWER = (
    "lower-copies-to-loops, convert-linalg-to-loops, lower-requirements, internalize-symbols",
    "func.func(lower-vector-multi-reduction), convert-vector-to-scf{full-unroll}",
    "memref-expand, expand-strided-metadata, lower-affine, convert-complex-to-standard, canonicalize, cse",
    "keep-loops-rolled, math-expand-ops{ops=clampf}, convert-math-to-funcs, arith-expand, convert-scf-to-cf",
    "convert-vector-to-llvm, convert-math-to-llvm{approximate-log1p=false}, convert-math-to-libm",
    "finalize-memref-to-llvm{use-generic-functions}, convert-to-llvm, reconcile-unrealized-casts",
    "annotate-allocator",
)
"""Stage 07, then: from memrefs and loops to the LLVM dialect."""
