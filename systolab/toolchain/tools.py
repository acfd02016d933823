"""Finds tools. Once the cache is warm, that starts no process."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from systolab import cache
from systolab.errors import InputError, ToolError
from systolab.progress import SILENT, Progress
from systolab.toolchain.packages import PACKAGES, SNAPSHOT, Package, Program
from systolab.toolchain.process import run_logged


@dataclass(frozen=True)
class Tool:
    name: str
    path: Path
    version: str
    banner: str
    """The first line of its `--version`, which stands for the tool in cache keys."""
    fetched: bool


@dataclass(frozen=True)
class ToolStatus:
    name: str
    minimum: str
    tool: Tool | None
    """None where the tool will be fetched when it is first needed."""


def find(name: str, progress: Progress = SILENT) -> Tool:
    """The tool `cc`, `c++`, `verilator` or another of `packages.py`, fetched if need be."""
    for package in PACKAGES:
        if any(program.name == name for program in package.programs):
            return (_from_path(package) or _fetched(package, progress))[name]
    known = ", ".join(program.name for package in PACKAGES for program in package.programs)
    raise InputError(f"unknown tool '{name}'; the tools are {known}")


def companion(tool: Tool, name: str) -> Path:
    """The command `name` that comes with `tool`: the one beside it, or else the one on PATH."""
    found = shutil.which(name, path=tool.path.parent) or shutil.which(name)
    if found is None:
        raise ToolError(f"{name} is neither beside {tool.path} nor on PATH; install it, or let systolab fetch both")
    return Path(found).absolute()


def describe() -> list[ToolStatus]:
    """What `find` would use for each tool. Fetches nothing."""
    statuses = []
    for package in PACKAGES:
        tools = _from_path(package)
        if not tools and cache.is_complete(_prefix(package), is_download=True):
            tools = _from_prefix(package, _prefix(package))
        statuses += [ToolStatus(each.name, each.minimum, tools.get(each.name)) for each in package.programs]
    return statuses


def environment(progress: Progress = SILENT) -> dict[str, str]:
    """The environment for scripts that call `verilator`, `make` and the makefiles that Verilator writes by name."""
    verilator, compiler, make = (find(name, progress) for name in ("verilator", "c++", "make"))
    fetched = [str(tool.path.parent) for tool in (verilator, compiler, make) if tool.fetched]
    variables = dict(os.environ, PATH=os.pathsep.join([*fetched, os.environ.get("PATH", os.defpath)]))
    if verilator.fetched:
        variables.pop("VERILATOR_ROOT", None)
    # Verilator's makefile names the compiler that built Verilator. MAKEFLAGS outranks it.
    archiver = compiler.path.name.replace("g++", "ar") if compiler.fetched else "ar"
    variables["MAKEFLAGS"] = f"CXX={compiler.path.name} LINK={compiler.path.name} AR={archiver}"
    return variables


def fetch(package: Package, progress: Progress = SILENT) -> Path:
    """The folder that holds the pinned build of `package`."""

    def install(prefix: Path) -> None:
        minimums = " and ".join(f"{program.name} {program.minimum}" for program in package.programs)
        reason = f"PATH lacks {minimums} or newer" if minimums else "The system lacks a library"
        reason = "A simulated core needs it" if package.wheel_files else reason
        pins = ", ".join(spec.replace("_impl_{platform}", "").replace("==", " ") for spec in package.specs)
        progress.notice(f"{reason}: fetching {pins} from {package.registry}, once, into {prefix}")
        with progress.step(f"Fetching {package.name}"):
            # A process of its own, because the installer needs an event loop and a notebook already runs one.
            installer = f"systolab.toolchain.{package.installer}"
            command = [sys.executable, "-P", "-m", installer, package.name, str(prefix)]
            run_logged(command, prefix / "fetch.log", what=f"fetching {package.name}")

    return cache.ensure(_prefix(package), install, is_download=True)


def _fetched(package: Package, progress: Progress) -> dict[str, Tool]:
    """A package whose programs no longer run is damaged, and is fetched again."""
    prefix = fetch(package, progress)
    if tools := _from_prefix(package, prefix):
        return tools
    cache.invalidate(prefix)
    if tools := _from_prefix(package, fetch(package, progress)):
        return tools
    raise ToolError(f"the {package.name} that was fetched into {prefix} does not run on this machine")


def _prefix(package: Package) -> Path:
    # An installed package remembers its path, so a cache that has moved fetches it again.
    place = str((cache.root() / "tools").resolve())
    if package.is_yowasp:  # It remembers its Python too.
        place += os.pathsep + os.path.realpath(sys.executable)
    selection = package.wheel_files or package.without or package.companions
    return cache.folder("tools", package.name, [package.specs, selection, SNAPSHOT, place, os.uname().machine])


def _from_path(package: Package) -> dict[str, Tool]:
    tools = {}
    for program in package.programs:
        tool = _named_by_variable(program) or _first_on_path(program)
        if tool is None:
            return {}
        tools[program.name] = tool
    return tools


def _named_by_variable(program: Program) -> Tool | None:
    command = os.environ.get(program.variable) if program.variable else None
    if not command:
        return None
    tool = _if_new_enough(program, command)
    if tool is None:
        raise ToolError(
            f"{program.variable} is '{command}', which is not a {program.name} of version {program.minimum} or newer; "
            "correct or unset it"
        )
    return tool


def _first_on_path(program: Program) -> Tool | None:
    return next(filter(None, (_if_new_enough(program, command) for command in program.on_path)), None)


def _if_new_enough(program: Program, command: str) -> Tool | None:
    path = shutil.which(command)
    tool = _identify(program, Path(path).absolute(), fetched=False) if path else None
    return tool if tool and _numbers(tool.version) >= _numbers(program.minimum) else None


def _from_prefix(package: Package, prefix: Path) -> dict[str, Tool]:
    tools = {}
    for program in package.programs:
        path = min((prefix / "bin").glob(program.fetched), default=None)
        tool = _identify(program, path, fetched=True) if path else None
        if tool is None:
            return {}
        tools[program.name] = tool
    return tools


def _identify(program: Program, path: Path, *, fetched: bool) -> Tool | None:
    """A program's version, which is cached until its file changes. None if the program fails."""

    def ask(entry: Path) -> None:
        try:
            reply = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
        except OSError as error:
            raise subprocess.SubprocessError from error
        reply.check_returncode()
        (entry / "version").write_bytes(reply.stdout or reply.stderr)

    if not os.access(path, os.X_OK):
        return None
    status = path.stat()
    try:
        entry = cache.ensure(cache.folder("versions", path.name, [str(path), status.st_size, status.st_mtime_ns]), ask)
    except subprocess.SubprocessError:
        return None
    banner = (entry / "version").read_text(errors="replace").partition("\n")[0]
    # Parentheses hold a distribution's own numbers, unless they say otherwise.
    version = re.search(r"(?<=\s)\d+(\.\d+)+", re.sub(r"\(Version \D*|\(.*?\)", " ", banner))
    return Tool(program.name, path, version[0], banner, fetched) if version else None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
