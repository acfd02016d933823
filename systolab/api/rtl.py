"""Tells which RTL a device is built from, for its report."""

from collections.abc import Iterable
from pathlib import Path

from systolab import cache
from systolab.device import OWN_RTL, Device, rtl_folder
from systolab.report.schema import Rtl


def identify_rtl(devices: Iterable[Device]) -> dict[str, Rtl]:
    return {device.name: _identify(device.rtl.files) for device in devices}


def _identify(sources: tuple[Path, ...]) -> Rtl:
    folder = rtl_folder()
    parts = {file.relative_to(folder).parts[0] for file in sources if file.is_relative_to(folder)}
    if folder == OWN_RTL or not parts:
        return Rtl(digest=cache.digest(sources))
    theirs, ours = (
        {str(file.relative_to(root)): cache.digest(file) for part in parts for file in (root / part).rglob("*.sv")}
        for root in (folder, OWN_RTL)
    )
    edited = sorted(name for name in theirs | ours if theirs.get(name) != ours.get(name))
    return Rtl(digest=cache.digest(sources), folder=str(folder), edited=edited)
