"""The report that users get: the stored fields, with the methods that load, save and show them.

The modules that render a report know only `schema.ReportData`. They are imported late, since they are slow to import.
"""

import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from systolab import files
from systolab.errors import InputError
from systolab.report.recording import ArrayRecording
from systolab.report.schema import Advice, ReportData

_LARGEST_FILE = 2**30


class Report(ReportData):
    """What ran where in a run or an estimate, and where the cycles went. docs/reports.md describes each field."""

    def with_stages(self, stages: Mapping[str, str]) -> "Report":
        """The same report, with a program's `stages` for its page to show."""
        from systolab.report.excerpts import abridged

        return self.model_copy(update={"stages": abridged(stages)})

    def with_advice(self, advice: Advice | None) -> "Report":
        return self.model_copy(update={"advice": advice})

    def with_array(self, array: ArrayRecording | None) -> "Report":
        return self.model_copy(update={"array": array})

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Report":
        try:
            with Path(path).open("rb") as file:
                data = file.read(_LARGEST_FILE)
        except OSError as error:
            raise InputError(f"{path}: error: cannot read it: {error.strerror}") from None
        try:
            return Report.model_validate_json(files.decode(data))
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(map(str, fault["loc"]))
            cause = f"{field}: {fault['msg']}" if field else fault["msg"]
            raise InputError(
                f"{path}: error: this is no report of format 1 from a run or an estimate: {cause}"
            ) from None

    def save(self, path: str | os.PathLike[str]) -> None:
        files.write(Path(path), self.model_dump_json(indent=1) + "\n")

    def save_page(self, path: str | os.PathLike[str], *, compared_with: "Report | None" = None) -> None:
        """Write one HTML file, which works offline."""
        from systolab.report.page import render

        if not isinstance(compared_with, Report | None):
            raise InputError("compared_with must be a report, such as `systolab.Report.load` gives")
        files.write(Path(path), render(self, compared_with))

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the timeline in the JSON format that Perfetto opens."""
        from systolab.report.trace import trace

        files.write(Path(path), trace(self))

    def __repr__(self) -> str:
        from systolab.report.text import plain

        return plain(self)

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from systolab.report.notebook import report_html

        return report_html(self)
