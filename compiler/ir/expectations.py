"""Compares diagnostics with a test's `// expected-error @+1 {{text}}` comments, as `--verify-diagnostics` does."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from systolab.compiler.ir.diagnostics import Diagnostic
from systolab.errors import InputError

_COMMENT = re.compile(
    r"expected-(?P<severity>error|warning|remark|note)(?P<is_regex>-re)?\s*"
    r"(?:@(?P<where>[+-]\d+|above|below|unknown))?\s*\{\{(?P<text>.*)\}\}"
)


@dataclass(frozen=True)
class _Expectation:
    severity: str
    line: int | None
    pattern: re.Pattern[str]
    unmet: Diagnostic

    def is_met_by(self, diagnostic: Diagnostic) -> bool:
        line = diagnostic.position[1] if diagnostic.position else None
        is_in_place = (diagnostic.severity, line) == (self.severity, self.line)
        return is_in_place and self.pattern.search(diagnostic.message) is not None


def mismatches(text: str, name: str, diagnostics: Sequence[Diagnostic]) -> list[Diagnostic]:
    """An error for each diagnostic that no comment expects, and for each comment that no diagnostic meets."""
    expected = list(_expectations(text.split("\n"), name))
    unexpected = [found for found in diagnostics if not any(each.is_met_by(found) for each in expected)]
    errors = [Diagnostic("error", f"unexpected {d.severity}: {d.message}", d.place, d.position) for d in unexpected]
    return errors + [each.unmet for each in expected if not any(map(each.is_met_by, diagnostics))]


def _expectations(lines: Sequence[str], name: str) -> Iterator[_Expectation]:
    comments = {number: found for number, line in enumerate(lines, 1) if (found := _COMMENT.search(line))}
    for number, comment in comments.items():
        place = f"{name}:{number}:{comment.start() + 1}"
        message = f'expected {comment["severity"]} "{comment["text"]}" was not produced'
        unmet = Diagnostic("error", message, place, (name, number, comment.start() + 1))
        line: int | None
        match comment["where"]:
            case "unknown":
                line = None
            case "above" | "below" as direction:
                line = number
                while line in comments:
                    line += 1 if direction == "below" else -1
            case offset:
                line = number + int(offset or 0)
        yield _Expectation(comment["severity"], line, _pattern(comment, place), unmet)


def _pattern(comment: re.Match[str], place: str) -> re.Pattern[str]:
    """The text is literal, but for what `expected-error-re` has in further double braces."""
    pieces = re.split(r"\{\{(.*?)\}\}", comment["text"]) if comment["is_regex"] else [comment["text"]]
    try:
        return re.compile("".join(f"(?:{piece})" if i % 2 else re.escape(piece) for i, piece in enumerate(pieces)))
    except re.error as error:
        raise InputError(f"{place}: error: bad regular expression: {error}") from None
