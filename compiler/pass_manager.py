"""Runs textual pipelines in which the project's passes and upstream's mix freely, and verifies after each pass.

The project's passes are found by name: `--lower-systolic-to-func-call` is `tile/passes/lower_systolic_to_func_call.py`.
A pass is a function `run(root, *, option=default, ...)` that changes the IR under `root`. Each option is an `int`, a
`bool` or a `str`, as its default is; `strip_mining` is spelt `strip-mining=8` in a pipeline. A parameter called
`target` or `extensions` is not an option: it receives the argument of that name from `run_passes`. The module's
docstring is the pass's help.
"""

import importlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import ModuleType

from systolab.compiler.extension import Extensions
from systolab.compiler.ir.bindings import ir, passmanager
from systolab.compiler.ir.diagnostics import diagnosed
from systolab.compiler.ir.faults import ALL_ON_HOST, guarded
from systolab.compiler.ir.query import body
from systolab.compiler.user_pass import UserPass
from systolab.errors import InputError
from systolab.target.base import Target

Step = str | Callable[[ir.Operation], object]
"""A pipeline such as `canonicalize, func.func(cse)`, or a function that changes the module."""

_MODULE = "builtin.module"
_PROVIDED = ("target", "extensions")
"""The parameters of a pass that are not options."""
_ACCELERATOR_GROUPS = ("blocks", "npu", "tile")
"""The folders whose passes do not run when everything is on the host."""


@dataclass(frozen=True)
class PassCall:
    name: str
    options: str = ""
    anchors: tuple[str, ...] = ()
    """The operations that it is nested in, below the top module."""


@cache
def project_passes() -> dict[str, str]:
    """Each pass's name and module. Nothing is imported until it runs."""
    files = sorted(Path(__file__).parent.glob("*/passes/[!_]*.py"))
    return {file.stem.replace("_", "-"): f"{__package__}.{file.parents[1].name}.passes.{file.stem}" for file in files}


def load_pass(name: str) -> ModuleType:
    return importlib.import_module(project_passes()[name])


def pass_options(run: Callable[..., object]) -> dict[str, int | bool | str]:
    """The default of each of a pass's options, by the option's name in a pipeline."""
    _, *parameters = inspect.signature(run).parameters.values()
    return {each.name.replace("_", "-"): each.default for each in parameters if each.name not in _PROVIDED}


def run_passes(
    module: ir.Operation,
    *steps: Step,
    target: Target | None = None,
    extensions: Extensions | None = None,
    user_passes: Sequence[UserPass] = (),
    after_each: Callable[[str], None] | None = None,
    verify: bool = True,
) -> None:
    """Run `steps` in order. `after_each` is called with the name of each pass that has run."""
    module = module.operation
    provided = {"target": target, "extensions": extensions or Extensions()}
    users = {each.name: each.run for each in user_passes}
    for step in steps:
        for call in parse_pipeline(step) if isinstance(step, str) else [step]:
            with _guarded(call), diagnosed():
                if isinstance(call, PassCall) and call.name not in users and call.name not in project_passes():
                    manager = _upstream_manager(call)
                    manager.enable_verifier(verify)
                    manager.run(module)
                else:
                    if isinstance(call, PassCall):
                        _run_python_pass(module, call, users.get(call.name) or load_pass(call.name).run, provided)
                    else:
                        call(module)
                    if verify:
                        module.verify()
            if after_each and isinstance(call, PassCall):
                after_each(call.name)


def _guarded(call: PassCall | Callable[[ir.Operation], object]) -> AbstractContextManager[None]:
    if isinstance(call, PassCall):
        module, name = project_passes().get(call.name, ""), f"--{call.name}"
    else:
        function = call.func if isinstance(call, partial) else call
        module, name = function.__module__, getattr(function, "__name__", type(function).__name__)
    is_for_accelerator = module.startswith(tuple(f"{__package__}.{group}." for group in _ACCELERATOR_GROUPS))
    return guarded(f"running {name}", ALL_ON_HOST if is_for_accelerator else None)


def parse_pipeline(text: str, anchors: tuple[str, ...] = ()) -> list[PassCall]:
    calls = []
    for element in _split(text, ","):
        name, _, rest = element.partition("(") if element.endswith(")") else element.partition("{")
        name = name.strip()
        if element.endswith(")"):
            calls += parse_pipeline(rest[:-1], anchors if name == _MODULE and not anchors else (*anchors, name))
        else:
            calls.append(PassCall(name, rest[:-1], anchors))
    return calls


def _split(text: str, separator: str) -> Iterator[str]:
    """Split at the separators that are outside all brackets and quotes."""
    depth, quoted, start = 0, False, 0
    for i, character in enumerate(text + separator):
        quoted ^= character == '"'
        depth += 0 if quoted else (character in "({") - (character in ")}")
        if character == separator and depth == 0 and not quoted:
            if part := text[start:i].strip():
                yield part
            start = i + 1
    if depth or quoted:
        raise InputError(f"unbalanced brackets or quotes in the pass pipeline '{text}'")


def _upstream_manager(call: PassCall) -> passmanager.PassManager:
    def parse(anchors: tuple[str, ...]) -> passmanager.PassManager:
        nest = (_MODULE, *anchors)
        text = "".join(f"{anchor}(" for anchor in nest) + f"{call.name}{{{call.options}}}" + ")" * len(nest)
        return passmanager.PassManager.parse(text)

    try:
        return parse(call.anchors)
    except ValueError as error:
        if "does not refer to a registered pass" in str(error):
            raise InputError(f"there is no pass called '{call.name}'") from None
        if "did you intend to nest" in str(error) and not call.anchors:
            return _upstream_manager(PassCall(call.name, call.options, ("func.func",)))
        raise InputError(f"cannot run '{call.name}{{{call.options}}}': {str(error).splitlines()[0]}") from None


def _run_python_pass(
    module: ir.Operation, call: PassCall, run: Callable[..., object], provided: Mapping[str, object]
) -> None:
    options = _options(call, pass_options(run))
    options |= {name: provided[name] for name in _PROVIDED if name in inspect.signature(run).parameters}
    roots = [module]
    for anchor in call.anchors:
        inner = (op.operation for root in roots for op in body(root).operations)
        roots = [op for op in inner if anchor in (op.name, "any") and op.regions and op.regions[0].blocks]
    for root in roots:
        run(root, **options)


def _options(call: PassCall, defaults: Mapping[str, int | bool | str]) -> dict[str, object]:
    options: dict[str, object] = {}
    for setting in _split(call.options, " "):
        key, _, text = setting.partition("=")
        default = defaults.get(key.replace("_", "-"))
        if default is None:
            known = ", ".join(defaults) or "none"
            raise InputError(f"--{call.name} has no option '{key}'; its options: {known}")
        try:
            is_flag = isinstance(default, bool)
            convert = {"": True, "true": True, "1": True, "false": False, "0": False}.__getitem__
            options[key.replace("-", "_")] = (convert if is_flag else type(default))(text.strip('"'))
        except (KeyError, ValueError):
            kind = type(default).__name__
            raise InputError(f"--{call.name}: '{text}' is no {kind}, as '{key}' must be") from None
    return options
