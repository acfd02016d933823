"""Finds the Transform schedules in a program's text. They are ignored, so one that does not parse can be left out."""

import re

from systolab.compiler.frontends.mlir.source import STRING_OR_COMMENT

_SCHEDULE = rb'"?transform\.(?:named_sequence|sequence|with_pdl_patterns|structured\.canonicalized_sequence)\b"?'
_ALIAS = rb"^[ \t]*[!#][\w.$]+[ \t]*=[ \t]*[!#]transform\..*"
_STARTS = re.compile(
    rb"(?m)(?P<schedule>(?:%%[\w.$:]+\s*=\s*)?(?<![\w.$@#!%%])%s)|(?P<alias>%s)|%s"
    % (_SCHEDULE, _ALIAS, STRING_OR_COMMENT)
)
_NEXT_STATEMENT = rb'"\w+\.[\w.]+"(?=\s*\()|(?<![\w.$@#!%])(?:\w+\.[a-z]|module\b)|[%#!][\w.$:]+\s*=|\{-#'
_TOKENS = re.compile(rb"(?P<next>%s)|(?P<open>[(\[{])|(?P<close>[)\]}])|%s" % (_NEXT_STATEMENT, STRING_OR_COMMENT))


def without_schedules(text: bytes) -> bytes:
    """The text with spaces in place of its schedules, so that all else keeps its line and column."""
    kept, position = bytearray(text), 0
    while found := _STARTS.search(text, position):
        position = found.end()
        if found["schedule"]:
            if (end := _end_of_statement(text, position)) is None:
                break
            position = end
        if found["schedule"] or found["alias"]:
            kept[found.start() : position] = re.sub(rb"[^\n]", b" ", text[found.start() : position])
    return bytes(kept)


def _end_of_statement(text: bytes, start: int) -> int | None:
    """Where the next statement begins or the enclosing region ends. None if a bracket is never closed."""
    depth = 0
    for token in _TOKENS.finditer(text, start):
        if depth == 0 and (token["next"] or token["close"]):
            return token.start()
        depth += bool(token["open"]) - bool(token["close"])
    return None if depth else len(text)
