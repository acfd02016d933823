"""A lab for designing an accelerator and its compiler together. docs/python.md describes this API."""

import importlib
from typing import TYPE_CHECKING

from systolab.errors import CheckError, InputError, InternalError, RunError, SynthesisError, SystolabError, ToolError

if TYPE_CHECKING:
    from systolab.api.boards import build_board
    from systolab.api.compiling import compile, load
    from systolab.api.estimating import estimate
    from systolab.api.exporting import export
    from systolab.api.program import Program, Result
    from systolab.api.quantizing import quantize
    from systolab.api.synthesis import synthesize
    from systolab.executable import Waves
    from systolab.report import Report
    from systolab.sweep.exploring import explore
    from systolab.synth.report import SynthesisReport
    from systolab.target import load_target

__all__ = [
    "CheckError",
    "InputError",
    "InternalError",
    "Program",
    "Report",
    "Result",
    "RunError",
    "SynthesisError",
    "SynthesisReport",
    "SystolabError",
    "ToolError",
    "Waves",
    "build_board",
    "compile",
    "estimate",
    "explore",
    "export",
    "load",
    "load_target",
    "quantize",
    "synthesize",
]

# Loaded on first use: the simulator's own Python imports this package too, and needs none of the compiler.
_HOMES = {
    "Program": "api.program",
    "Report": "report",
    "Result": "api.program",
    "SynthesisReport": "synth.report",
    "Waves": "executable",
    "build_board": "api.boards",
    "compile": "api.compiling",
    "estimate": "api.estimating",
    "explore": "sweep.exploring",
    "export": "api.exporting",
    "load": "api.compiling",
    "load_target": "target",
    "quantize": "api.quantizing",
    "synthesize": "api.synthesis",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'systolab' has no attribute '{name}'")
    return getattr(importlib.import_module(f"systolab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
