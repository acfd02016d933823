"""Replace blocks' operations by their reference lowerings."""

from systolab.compiler.extension import Extensions
from systolab.compiler.ir.bindings import ir


def run(root: ir.Operation, *, extensions: Extensions) -> None:
    for extension in extensions.in_use:
        extension.erase_types(root)
        extension.lower_to_host(root, None)
