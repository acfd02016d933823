"""Command-line tools, called in this process to save a second of imports each time."""

import io
from dataclasses import dataclass
from unittest import mock

from filecheck.matcher import Matcher
from filecheck.options import parse_argv_options

from systolab.cli import opt


@dataclass(frozen=True)
class Done:
    status: int
    output: bytes
    errors: str

    @property
    def text(self):
        return self.output.decode()


def standalone_opt(*arguments, stdin=b""):
    return _call(lambda: opt.main([str(argument) for argument in arguments]), stdin)


def filecheck(*arguments, stdin=b""):
    return _call(lambda: Matcher.from_opts(parse_argv_options(["filecheck", *arguments])).run(), stdin)


def _call(main, stdin):
    contents = {"stdin": stdin.encode() if isinstance(stdin, str) else stdin, "stdout": b"", "stderr": b""}
    streams = {name: io.TextIOWrapper(io.BytesIO(data), "utf-8", write_through=True) for name, data in contents.items()}
    with mock.patch.multiple("sys", **streams):
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
    return Done(status, streams["stdout"].buffer.getvalue(), streams["stderr"].buffer.getvalue().decode())
