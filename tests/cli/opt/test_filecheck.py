"""Runs the `// RUN:` lines of every .mlir file under tests/, in this process.

A line is commands joined by `|`: `standalone-opt`, `not standalone-opt` and `filecheck`. `%s` is the file, `%S` its
folder, and `2>&1` sends a command's errors down the pipe too. A line that ends in a backslash goes on in the next.
"""

import re
import shlex
from itertools import groupby
from pathlib import Path

import pytest

from tests.cli.opt.tools import filecheck, standalone_opt

TESTS = Path(__file__).parents[2]
FILES = sorted([*TESTS.rglob("*.mlir"), *TESTS.parent.glob("examples/passes/*.mlir")])
TOOLS = {"standalone-opt": standalone_opt, "filecheck": filecheck, "FileCheck": filecheck}


def run_lines(path):
    lines = re.findall(r"^\s*// RUN:(.*)", path.read_text(), re.MULTILINE)
    return "\n".join(lines).replace("\\\n", " ").splitlines()


def commands(line, path):
    words = [word.replace("%s", str(path)).replace("%S", str(path.parent)) for word in shlex.split(line)]
    return [list(command) for is_pipe, command in groupby(words, "|".__eq__) if not is_pipe]


@pytest.mark.parametrize("path", FILES, ids=lambda path: str(path.relative_to(TESTS.parent)))
def test_run_lines(path):
    assert run_lines(path), "a .mlir file under tests/ needs a RUN line"
    for line in run_lines(path):
        piped = b""
        for command in commands(line, path):
            must_fail = command[0] == "not"
            tool, *arguments = (word for word in command[must_fail:] if word != "2>&1")
            done = TOOLS[tool](*arguments, stdin=piped)
            assert bool(done.status) == must_fail, (
                f"{shlex.join(command)}\n{done.errors}\n{done.text or piped.decode()}"
            )
            piped = done.errors.encode() + done.output if "2>&1" in command else done.output
