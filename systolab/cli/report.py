"""`systolab report`, and the reports that other commands write."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from systolab import files
from systolab.cli import options, terminal
from systolab.errors import InputError
from systolab.report import Report
from systolab.report.text import render


def report(
    first: Annotated[Path, Argument(metavar="REPORT.json", help="What --report wrote.", show_default=False)],
    second: Annotated[Path | None, Argument(metavar="[OTHER.json]", help="Another, to compare it with.")] = None,
    output: Annotated[
        Path | None, Option("-o", "--output", "--html", metavar="FILE.html", help="Write the page here.")
    ] = None,
    trace: options.TraceFile = None,
) -> None:
    """Make a page of a report, or of two compared: one file that works offline."""
    if second is not None and (output is None or trace is not None):
        raise InputError("two reports make a page that compares them: give -o FILE.html, and no --trace")
    files.check_outputs((output, trace), (first, second))
    loaded, other = Report.load(first), None if second is None else Report.load(second)
    write_reports(loaded, None, None, output, trace, compared_with=other)
    if output is None and trace is None:
        terminal.show(render(loaded))


def write_reports(
    report: Report,
    stages: Mapping[str, str] | None,
    json: Path | None,
    page: Path | None,
    trace: Path | None = None,
    *,
    compared_with: Report | None = None,
) -> None:
    """Write all the files or none. `json` gets the HTML page if it has that suffix. `stages` replace the report's."""
    if stages and (json or page):
        report = report.with_stages(stages)
    with files.together():
        if json is not None and options.names_page(json):
            report.save_page(json)
        elif json is not None:
            terminal.warn_of_suffix(json, "JSON", ".json")
            report.save(json)
        if page is not None:
            terminal.warn_of_suffix(page, "HTML", ".html")
            report.save_page(page, compared_with=compared_with)
        if trace is not None:
            terminal.warn_of_suffix(trace, "JSON", ".json")
            report.save_trace(trace)
