"""`systolab synth`."""

from typing import Annotated, Literal

from typer import Option

import systolab
from systolab import files
from systolab.cli import options, terminal
from systolab.errors import InputError
from systolab.target.loading import parse_settings


def synth(
    target: options.TargetName = None,
    settings: options.Settings = None,
    ip: Annotated[
        str | None, Option("--ip", metavar="NAME|DIR", help="A plugin's block, in place of a target.")
    ] = None,
    family: Annotated[Literal["ecp5", "xilinx", "generic"], Option("--family", help="What to map to.")] = "ecp5",
    pnr: Annotated[bool, Option("--pnr", help="Also place and route on the ECP5-85k, for the clock.")] = False,
    speed_grade: Annotated[
        int | None, Option("--speed-grade", metavar="6|7|8", help="With --pnr. Default: 6, the slowest.")
    ] = None,
    report: options.ReportFile = None,
) -> None:
    """Synthesize a target or a block, and give its area by module, and its clock."""
    from systolab.synth.text import render

    if speed_grade is not None and not pnr:
        raise InputError("--speed-grade needs --pnr")
    if report:
        files.check_writable(report)
    result = systolab.synthesize(
        target,
        settings=parse_settings(settings or ()),
        ip=ip,
        family=family,
        pnr=pnr,
        speed_grade=6 if speed_grade is None else speed_grade,
        progress=terminal.progress(),
    )
    if report:
        terminal.warn_of_suffix(report, "JSON", ".json")
        result.save(report)
    terminal.show(render(result))
