"""`--pass-plugin`: passes from a user's Python file. docs/writing-a-pass.md describes them."""

import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from pathlib import Path

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.diagnostics import CompileError, diagnosed
from systolab.compiler.pass_manager import pass_options, project_passes
from systolab.compiler.user_pass import STAGES, PassFile, UserPass
from systolab.errors import InputError
from systolab.plugins.blame import describe
from systolab.plugins.loading import import_file


def compiler_pass(
    *, before: str | None = None, after: str | None = None
) -> Callable[[Callable[..., object]], UserPass]:
    """Make a pass of a function. In a run it comes `before` or `after` a stage; with neither it is only a flag."""
    if before and after:
        raise InputError("a pass comes before one stage or after one, not both")
    if (stage := before or after) is not None and stage not in STAGES:
        raise InputError(f"there is no stage called '{stage}'; the stages are {', '.join(STAGES)}")

    def declare(function: Callable[..., object]) -> UserPass:
        name = function.__name__.replace("_", "-")
        if not inspect.signature(function).parameters:
            raise InputError(f"{function.__name__} needs a parameter for the operation that it changes")
        for option, default in pass_options(function).items():
            if not isinstance(default, int | str):
                raise InputError(f"the option '{option}' of {name} needs a default that is an int, a bool or a str")
        return UserPass(name, function, before, after)

    return declare


def load_passes(files: Sequence[PassFile]) -> tuple[UserPass, ...]:
    """The passes of the files, in the order of their definitions."""
    passes: dict[str, UserPass] = {}
    for path in dict.fromkeys(Path(file).absolute() for file in files):
        for found in _passes_in(path):
            if found.name in passes or found.name in project_passes():
                raise InputError(f"{_place_of(found.run)}: error: there is a pass called {found.name} already")
            passes[found.name] = replace(found, run=_blamed(found))
    return tuple(passes.values())


def _passes_in(path: Path) -> list[UserPass]:
    if path.suffix != ".py" or not os.path.isfile(path):  # noqa: PTH113 (never raises)
        cause = "there is no such file" if path.suffix == ".py" else "it must be a Python file that ends in .py"
        raise InputError(f"--pass-plugin {path}: {cause}")
    try:
        members = vars(import_file(path)).values()
    except (Exception, SystemExit) as error:
        raise InputError(f"--pass-plugin {path} cannot be loaded: {describe(error)}") from error
    if not (passes := list(dict.fromkeys(each for each in members if isinstance(each, UserPass)))):
        raise InputError(f"--pass-plugin {path} has no pass: mark a function with @compiler_pass()")
    return passes


def _blamed(found: UserPass) -> Callable[..., None]:
    """The pass, with its faults and any invalid IR that it leaves reported as its own."""

    @wraps(found.run)
    def run(root: ir.Operation, **options: object) -> None:
        try:
            with root.location:
                found.run(root, **options)
        except CompileError:  # The pass refuses the program, and has said where.
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"the pass {found.name} failed: {describe(error)}") from error
        try:
            with diagnosed():
                root.verify()
        except CompileError as error:
            raise InputError(f"{_place_of(found.run)}: error: {found.name} left invalid IR\n{error}") from None

    return run


def _place_of(function: Callable[..., object]) -> str:
    return f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
