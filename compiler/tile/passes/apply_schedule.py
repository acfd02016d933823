"""Apply a Transform schedule: `name=matmul_tile` or `name=matmul_pad`, from `directory` if it is there."""

from pathlib import Path

from systolab.compiler.frontends.mlir.reader import read_module
from systolab.compiler.ir import symbols
from systolab.compiler.ir.bindings import ir, transform_interpreter
from systolab.errors import InputError

BUILT_IN = Path(__file__).parents[1] / "schedules"
_MAIN = "__transform_main"


def run(root: ir.Operation, *, name: str = "matmul_tile", directory: str = "") -> None:
    own = Path(directory, f"{name}.mlir")
    is_users = bool(directory) and own.exists()
    path = own if is_users else BUILT_IN / own.name
    schedule = read_module(path)
    main = symbols.lookup(schedule.operation, _MAIN)
    if main is None:
        raise InputError(f"{path}: error: a schedule needs a transform.named_sequence @{_MAIN}")

    options = transform_interpreter.TransformOptions()
    # These catch a handle that is used after it was consumed, at a cost that is quadratic in the program's size.
    options.expensive_checks = is_users
    try:
        transform_interpreter.apply_named_sequence(root, main, schedule.operation, options)
    except ValueError as error:
        raise InputError(f"{path}: error: the schedule failed\n{_diagnostics_in(str(error))}") from None


def _diagnostics_in(message: str) -> str:
    """The interpreter's own lines, without the operations that it prints after them."""
    return "\n".join(line.strip() for line in message.splitlines()[1:4] if line.strip())
