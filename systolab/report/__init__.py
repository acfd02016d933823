"""The report of a run: what ran where, and where the cycles went."""

from systolab.report.report import Report
from systolab.report.schema import Macs, OpReport

__all__ = ["Macs", "OpReport", "Report"]
