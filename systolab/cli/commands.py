"""The subcommands of `systolab`."""

from importlib.metadata import version
from typing import Annotated

import typer

from systolab.cli import board, doctor, estimate, export, ip, quantize, report, run, sweep, synth

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run.run)
app.command("compile")(run.compile_to_folder)
app.command("estimate")(estimate.estimate)
app.command("quantize")(quantize.quantize)
app.command("sweep")(sweep.sweep)
app.command("report")(report.report)
app.command("synth")(synth.synth)
app.command("export")(export.export)
app.command("board")(board.board)
app.add_typer(ip.app, name="ip")
app.command("doctor")(doctor.doctor)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"systolab {version('systolab')}")
        raise typer.Exit


@app.callback()
def _systolab(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Compile a program for an accelerator, run it on the RTL, and account for every cycle."""
