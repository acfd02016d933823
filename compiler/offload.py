"""What an accelerator adds to the pipeline."""

from collections.abc import Sequence
from dataclasses import dataclass

from systolab.compiler.pass_manager import Step


@dataclass(frozen=True)
class Offload:
    """An accelerator's steps for each stage. A program with several accelerators runs theirs in turn."""

    claim: Sequence[Step] = ()
    """00: take operations (`report_rows.claim`) or say why not (`origin.keep_on_host`), and create all the host work
    that they need. The report's rows are listed next, and unclaimed `standalone` tensor operations go to the host."""
    tile: Sequence[Step] = ()
    """01, on tensors."""
    pad: Sequence[Step] = ()
    """02, on tensors. After it, only operations that upstream can bufferize may touch one."""
    convert: Sequence[Step] = ()
    """05, on memrefs: to the accelerator's own operations."""
    lower: Sequence[Step] = ()
    """06: from those to calls of its C driver."""
