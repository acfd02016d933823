"""Finds the report's row for an operation that has no `standalone.account`, by where it came from."""

from collections import defaultdict
from collections.abc import Sequence

from systolab.compiler.ir.bindings import ir
from systolab.compiler.ir.origin import describe, origin_of
from systolab.compiler.placement.report_rows import Row


class RowIndex:
    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        self._by_location: defaultdict[str | None, list[int]] = defaultdict(list)
        for number, row in enumerate(rows):
            self._by_location[row.location].append(number)

    def candidates(self, op: ir.OpView) -> list[int]:
        """The rows that suit `op` best. There are several if one place in the source has become several rows."""
        origin = origin_of(op)
        is_hosts = not origin.is_claimed and not op.operation.name.startswith("standalone.")

        def fit(number: int) -> tuple[bool, bool]:
            row = self._rows[number]
            return row.name == origin.name, (row.accelerator is None) == is_hosts

        numbers = self._by_location.get(describe(origin.place), [])
        if not numbers and not is_hosts:  # Such as the start of a stream, which serves many layers.
            return [number for number, row in enumerate(self._rows) if row.accelerator]
        best = max(map(fit, numbers), default=None)
        return [number for number in numbers if fit(number) == best]


def choose(candidates: Sequence[int], current: int) -> int:
    """Rows are numbered in the program's order, so this is the first candidate from the current row on."""
    return next((number for number in candidates if number >= current), candidates[-1] if candidates else current)
