"""The errors that reach users. Each message names its place and its cause."""

from typing import ClassVar


class SystolabError(Exception):
    """Anything that systolab can explain without a traceback."""

    exit_status: ClassVar[int] = 1


class InputError(SystolabError):
    """A program, an array, a target or a flag is wrong."""

    exit_status = 2


class ToolError(SystolabError):
    """A tool is missing, or failed on sources that should have built."""


class InternalError(SystolabError):
    """The compiler failed by a fault of its own. The message names a log, which has the traceback."""

    def __init__(self, message: str, operation: tuple[str, str | None] | None = None) -> None:
        super().__init__(message)
        self.operation = operation
        """The name and location of the operation at fault, if keeping it on the host avoids the fault."""


class RunError(SystolabError):
    """The executable or its simulator failed."""


class SynthesisError(SystolabError):
    """The RTL cannot be built as it is, or does not fit."""


class CheckError(SystolabError):
    """A result differs from the `cpu` backend's."""
