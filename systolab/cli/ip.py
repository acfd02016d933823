"""`systolab ip new`, `test` and `list`."""

import shlex
import textwrap
from pathlib import Path
from typing import Annotated, Literal

from rich.table import Table
from rich.text import Text
from typer import Argument, Option, Typer

from systolab.cli import terminal
from systolab.errors import CheckError, InputError

app = Typer(no_args_is_help=True, help="Start, test and list blocks: accelerators that come as plugins.")


@app.command("new")
def new(
    name: Annotated[Path, Argument(metavar="NAME", help="The block, and the folder to write.")],
    kind: Annotated[
        Literal["stream", "memory"],
        Option(help="Whether its data come as streams, or it has registers and fetches them from main memory."),
    ] = "stream",
) -> None:
    """Write the folder ./NAME: a small block that works, with an example and tests."""
    from systolab.api.blocks import new_block

    new_block(name, kind)
    print(f"wrote {name}/; try it with: systolab ip test {shlex.quote(str(name))}")


@app.command("test")
def test(
    block: Annotated[str, Argument(metavar="NAME|DIR", help="An installed block, or a block's folder.")],
    backend: Annotated[Literal["verilator", "cocotb"], Option(help="What simulates its RTL.")] = "verilator",
) -> None:
    """Run a block's example and tests on its RTL."""
    from systolab.api.blocks import test_block

    verdicts = []
    for verdict in test_block(block, backend, terminal.progress()):
        verdicts.append(verdict)
        if verdict.failure is None:
            print(f"passed  {verdict.name} ({verdict.cycles:,} cycles)", flush=True)
        else:
            print(f"FAILED  {verdict.name}", textwrap.indent(verdict.failure, " " * 8), sep="\n", flush=True)
    if failed := sum(verdict.failure is not None for verdict in verdicts):
        raise CheckError(f"{block}: {failed} of {len(verdicts)} failed on {backend}")
    print(f"{block}: {len(verdicts)} passed on {backend}")


@app.command("list")
def list_(
    folders: Annotated[list[str] | None, Option("--plugin", metavar="DIR", help="Show this folder's too.")] = None,
) -> None:
    """Show the installed blocks, and their operations."""
    from systolab.api.blocks import list_blocks

    listings = list(list_blocks(folders or []))
    table = Table.grid(padding=(0, 2))
    for _ in range(3):
        table.add_column(overflow="fold")
    for listing in listings:
        if listing.plugin is not None:
            operations = ", ".join(op.OPERATION_NAME for op in listing.plugin.block.operations)
            table.add_row(*map(Text, (listing.name, operations, listing.plugin.summary)))
    terminal.show(table)
    if faults := [listing.fault for listing in listings if listing.fault]:
        raise InputError("\nerror: ".join(faults))
