"""In a function with many loop nests, move each into a function, which all that are alike share."""

from collections import Counter
from collections.abc import Sequence

from systolab.compiler.contractions.aliasing import allocation_of
from systolab.compiler.host.outlining import outline
from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.query import find


def run(root: ir.Operation, *, least: int = 8) -> None:
    outline(root, "loops", _is_loop_nest, least, _no_aliases)
    outline(root, "commands", _only_issues_commands, least)


def _is_loop_nest(op: ir.OpView) -> bool:
    name = op.operation.name
    # A loop that calls a function may reach memory that it is not given.
    is_loop = name == "scf.for" and not find(op, ("func.call", "llvm.call", "memref.get_global").__contains__)
    return not op.results and (is_loop or name.startswith("linalg."))


def _only_issues_commands(op: ir.OpView) -> bool:
    """Whether it is a loop that calls functions with numbers alone, as those of an accelerator's layer do."""
    if op.operation.name != "scf.for" or not find(op, "func.call"):
        return False
    return not find(op, lambda name: name.partition(".")[0] not in ("affine", "arith", "func", "scf")) and not any(
        isinstance(value.type, ir.ShapedType) for call in find(op, "func.call") for value in call.operands
    )


def _no_aliases(arguments: Sequence[ir.Value]) -> list[dict[str, ir.Attribute]]:
    """Keep what the caller knows: which buffers are apart. LLVM then vectorizes without testing addresses."""
    owners = {value: allocation_of(value) for value in arguments if isinstance(value.type, ir.MemRefType)}
    shares = Counter(owners.values())
    is_apart = (None not in shares and value in owners and shares[owners[value]] == 1 for value in arguments)
    return [{"llvm.noalias": ir.UnitAttr.get()} if flag else {} for flag in is_apart]
