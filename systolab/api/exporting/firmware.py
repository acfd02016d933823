"""The files that an exported program adds to the folder."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from string import Template

from systolab.accelerators import accelerator_for
from systolab.accelerators.base import Tuning
from systolab.accelerators.choice import Blocks
from systolab.api.code import Code
from systolab.api.exporting.budget import ALLOWANCE_BYTES, Budget, budget_of
from systolab.api.exporting.example import example_main
from systolab.api.header import HEADER_NAME, c_header
from systolab.api.imported_code import Options, import_code
from systolab.api.placing import check_choices
from systolab.api.source import identify
from systolab.compiler.frontends.base import Request
from systolab.device import RUNTIME
from systolab.errors import InputError
from systolab.executable.library import build_library
from systolab.executable.units import INCLUDE
from systolab.progress import Progress
from systolab.target import Target
from systolab.toolchain.cross import PROCESSORS

_TEMPLATES = Path(__file__).with_name("templates")
_PROVIDERS = {
    "`board.c`": r"(npu_board|systolab)_\w+",
    "the compiler's runtime": r"__(?!aeabi_mem)\w+",
    "the C library": r".*",
}
"""The first pattern that matches a symbol says where it comes from."""

_HEAP_FUNCTIONS = """
/* Replaces the library's own heap, of PROGRAM_HEAP_BYTES. No result that the program allocated may be in use. */
void systolab_use_heap(void *memory, size_t bytes);
void systolab_free(void *allocated);
"""


def import_for(
    program: object, target: Target, request: Request, places: Mapping[str, str], tuning: Tuning, progress: Progress
) -> Code:
    check_choices("accelerator", places)
    request = replace(request, batch_of_one=True)
    options = Options(request, target, Blocks.of(()), "accelerator", places, tuning, (), None, progress)
    code = import_code(*identify(program), options)
    for notice in code.imported.notices:
        progress.notice(notice)
    if blocks := [each.core().name for each in code.accelerators[:-1]]:
        raise InputError(f"{code.name} uses the block {blocks[0]}, and a program is exported only for tile or the npu")
    return code


def contents(code: Code, cpu: str, progress: Progress) -> dict[str, bytes]:
    """By path. The README is the first half of the folder's."""
    accelerator, processor = accelerator_for(code.target), PROCESSORS[cpu]
    core, compiled = accelerator.core(), code.object_code("offloaded")
    budget = budget_of(compiled, accelerator)
    if budget.guessed:
        progress.notice(f"only a run can tell the size of {' and '.join(budget.guessed)}; README.md says what to set")
    library = build_library(compiled.data, core, processor, budget.heap, progress)
    fields = {
        "cpu": cpu,
        "name": core.name,
        "zig_flags": " ".join(processor.zig_flags),
        "clang_flags": " ".join(processor.clang_flags),
        "origin": f"{processor.usual_ram:#x}",
        "stack": str(budget.stack),
        "needs": _needs_table(library.needs),
        "memory": "\n".join(f"| {part} | {size:,} | {place} |" for part, size, place in budget.rows()),
        "unknown": _guesses(budget),
    }
    macros = "".join(f"#define PROGRAM_{name} {size}u\n" for name, size in budget.macros().items())
    header = c_header(
        code.signature, f"\n/* README.md explains these. */\n{macros}", _HEAP_FUNCTIONS, free="systolab_free"
    )
    return {
        "libprogram.a": library.archive,
        HEADER_NAME: header.encode(),
        "systolab/memref.h": (INCLUDE / "systolab" / "memref.h").read_bytes(),
        "main.c": example_main(code.signature).encode(),
        "board.c": (RUNTIME / "export" / f"{core.name}_board.c").read_bytes(),
        "startup.c": (RUNTIME / "export" / "startup.c").read_bytes(),
        **{
            name: Template((_TEMPLATES / f"{name}.txt").read_text()).substitute(fields).encode()
            for name in ("image.ld", "README.md")
        },
    }


def _needs_table(symbols: frozenset[str]) -> str:
    left, rows = sorted(symbols), []
    for provider, pattern in _PROVIDERS.items():
        own = [symbol for symbol in left if re.fullmatch(pattern, symbol)]
        left = [symbol for symbol in left if symbol not in own]
        rows.append(f"| {provider} | {', '.join(f'`{symbol}`' for symbol in own) or 'nothing'} |")
    return "\n".join(rows)


def _guesses(budget: Budget) -> str:
    remedies = {"the heap": "`systolab_use_heap`", "DMA memory": "`BOARD_DMA_BYTES` in `board.c`"}
    return "".join(
        f"\nOnly a run can tell the size of {part}, so it has {ALLOWANCE_BYTES >> 20} MiB."
        f" {remedies[part]} changes that."
        for part in budget.guessed
    )
