"""The `systolab` command. It loads its subcommands, which takes a while, only once it can handle Ctrl-C."""

import importlib
import io
import os
import sys

from systolab.errors import SystolabError
from systolab.toolchain.signals import ending_on


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A locale may lack µ, or the letters of a model's names.
        sys.stdout.reconfigure(errors="replace")
    try:
        with ending_on():
            from systolab.cli.commands import app

            app()
    except SystolabError as error:
        print(error if "error: " in str(error).partition("\n")[0] else f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except MemoryError:
        sys.exit("error: this machine ran out of memory")
    except OSError as error:
        sys.exit(f"error: {os.fsdecode(error.filename) + ': ' if error.filename else ''}{error.strerror or error}")


def __getattr__(name: str) -> object:
    """Gives the Typer application as `app`."""
    if name != "app":
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return importlib.import_module("systolab.cli.commands").app
