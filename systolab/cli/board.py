"""`systolab board`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import systolab
from systolab import files
from systolab.cli import options, terminal
from systolab.errors import InputError
from systolab.target.loading import parse_settings


def board(
    name: Annotated[str, Argument(metavar="BOARD", help="ulx3s, or a board's FILE.toml.", show_default=False)],
    output: Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to fill.", show_default=False)],
    settings: options.Settings = None,
    report: options.ReportFile = None,
    seed: Annotated[int, Option(help="For place and route.")] = 1,
    target_only: Annotated[bool, Option("--target-only", help="Build no bitstream, as for --port sim.")] = False,
) -> None:
    """Build a bitstream for an FPGA board, and the target to run programs on it with."""
    if report and target_only:
        raise InputError("--target-only builds nothing, so there is no --report")
    if report and report.parent != output:
        files.check_writable(report)
    result = systolab.build_board(
        name,
        output,
        settings=parse_settings(settings or ()),
        seed=seed,
        target_only=target_only,
        progress=terminal.progress(),
    )
    if result and report:
        terminal.warn_of_suffix(report, "JSON", ".json")
        result.save(report)
    if result:
        print(*result.summary()[:2], f"wrote {output / 'top.bit'}", sep="\n")
    print(f"wrote {output / 'target.toml'}")
