"""Replace blocks' operations, and those that a --plugin's pattern finds, by calls of their drivers.

An operation that does not fit its block stays, and records why. `lower-blocks-to-host` can then lower it.
"""

from systolab.compiler.extension import Extensions
from systolab.compiler.ir.bindings import ir


def run(root: ir.Operation, *, extensions: Extensions) -> None:
    for extension in extensions.in_use:
        extension.erase_types(root)
        if extension in extensions.asked_for:
            extension.match(root)
        extension.claim(root)
