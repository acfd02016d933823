"""The stages' IR, cut down to what a report can carry."""

from collections.abc import Mapping

from systolab.compiler.stages import Stages

LONGEST_LINE = 400
LONGEST_STAGE = 200_000


def abridged(stages: Mapping[str, str]) -> dict[str, str]:
    def text(name: str) -> str:
        return stages.text(name, elide_constants=True) if isinstance(stages, Stages) else stages[name]

    return {name: _excerpt(text(name)) for name in stages}


def _excerpt(text: str) -> str:
    lines, kept, size = text.splitlines(), [], 0
    for line in lines:
        kept.append(line if len(line) <= LONGEST_LINE else f"{line[:LONGEST_LINE]}…")
        size += len(kept[-1]) + 1
        if size > LONGEST_STAGE and len(kept) < len(lines):
            kept.append(f"// {len(lines) - len(kept):,} more lines; --dump-dir writes them all")
            break
    return "\n".join(kept)
