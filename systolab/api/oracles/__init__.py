"""`--check-with`: other runtimes that share no code with systolab, not even its importers.

An oracle is a module here with the members of `base.Oracle`, and an extra of the same name in `pyproject.toml`.
"""

import importlib
import importlib.util
from pathlib import Path
from typing import Literal, cast, get_args

from systolab.api.oracles.base import Oracle
from systolab.errors import InputError, ToolError

OracleName = Literal["onnxruntime", "tflite-micro"]


def oracle_for(name: str, model: Path | None) -> Oracle:
    """Refuse now what would fail after the run. `model` is None for a program that was not read from a file."""
    if name not in get_args(OracleName):
        raise InputError(f"there is no oracle {name!r}, only {', '.join(get_args(OracleName))}")
    oracle = cast(Oracle, importlib.import_module(f"{__name__}.{name.replace('-', '_')}"))
    if model is None or model.suffix.lower() != oracle.SUFFIX:
        raise InputError(
            f"a check with {name} needs the program as a {oracle.SUFFIX} file, since {name} runs that file"
        )
    if importlib.util.find_spec(oracle.PACKAGE) is None:
        raise ToolError(f"a check with {name} needs that package: pip install 'systolab[{name}]'")
    return oracle
