"""Says why Yosys stopped, from the files that the checks in scripts/ leave."""

import re
from pathlib import Path

_MOST_LINES = 20


def explain(folder: Path) -> str | None:
    """The error in the design, or None if Yosys failed for another reason. Only the first failed check leaves one."""
    for name, reader in (("latches.txt", _latch), ("check.txt", _wiring), ("rams.txt", _ram), ("yosys.log", _source)):
        if (folder / name).exists() and (message := reader((folder / name).read_text(errors="replace"))):
            return message
    return None


def _latch(dump: str) -> str | None:
    output = re.search(r"connect \\Q [{ ]*\\?(\S+)", dump)
    return _describe_latch(dump, output[1]) if output else None


def _describe_latch(text: str, signal: str) -> str:
    return f"{_place(text)}error: {signal} is a latch: assign it on every path through its block, or give it a clock"


def _wiring(warnings: str) -> str | None:
    if loop := re.search(r"found logic loop.*\n((?: +.*\n)+)", warnings):
        signals = list(dict.fromkeys(re.findall(r"wire \\(\S+)", loop[1]))) or ["logic without a name"]
        # Where `always_comb` leaves a signal unassigned, the frontend feeds it back through multiplexers.
        if len(signals) == 1 and all(cell.startswith("$procmux") for cell in re.findall(r"cell (\S+)", loop[1])):
            return _describe_latch(loop[1], signals[0])
        return f"{_place(loop[1])}error: a combinational loop runs through {', '.join(signals)}: put a register in it"
    if conflict := re.search(r"multiple conflicting drivers for [^.]*\.\\?(.*):", warnings):
        return f"error: {conflict[1]} has more than one driver"
    return None


def _ram(dump: str) -> str | None:
    memory = re.search(r"cell \$mem_v2 \\?(\S+)", dump)
    if memory is None:
        return None
    count = dict(reversed(re.findall(r"parameter \\(\w+) (\d+)$", dump, re.MULTILINE)))
    return (
        f"{_place(dump)}error: the memory {memory[1]} ({count['SIZE']} words of {count['WIDTH']} bits) would become "
        "flip-flops: a RAM has one write port and no reset"
    )


def _source(log: str) -> str | None:
    first = re.search(r"^(\S.*:\d+:\d+: )?error: ", log, re.MULTILINE)
    if first is None:
        return None
    return "\n".join(log[first.start() :].partition("\nBuild failed")[0].strip().splitlines()[:_MOST_LINES])


def _place(text: str) -> str:
    source = re.search(r'(?:\\src "|source: )([^"|\n]+?):(\d+)\.(\d+)', text)
    return f"{source[1]}:{source[2]}:{source[3]}: " if source else ""
