"""Puts a block's folder together with what is generated for it and what all blocks share."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from systolab import cache
from systolab.device import RUNTIME, SIM, Design, Device
from systolab.sim.stream import texts
from systolab.sim.stream.ports import Hardware
from systolab.toolchain.process import run_logged

_HERE = SIM / "stream"
_RTL_SUFFIXES = (".sv", ".v", ".svh", ".vh")
_CHECK_WIDTHS = "-Wwarn-WIDTH", "-Werror-WIDTHEXPAND", "-Werror-WIDTHTRUNC"
_PIECE_BYTES = 1024
"""What Python hands the bench at a time, for the widest stream."""


def rtl_files(hardware: Hardware, folder: Path) -> tuple[Path, ...]:
    if hardware.files:
        return tuple(folder / name for name in hardware.files)
    found = (file for file in (folder / "rtl").rglob("[!.]*") if file.suffix in _RTL_SUFFIXES)
    return tuple(sorted(found, key=lambda file: (not file.stem.endswith("_pkg"), file)))


def device(name: str, hardware: Hardware, folder: Path) -> Device:
    top, own = f"systolab_{name}_wrapper", rtl_files(hardware, folder)
    generated = _generate(top, hardware, [file.name for file in own])
    files = generated / "waivers.vlt", *own, _HERE / "stream_checker.sv", generated / f"{top}.sv"
    sizes = {
        "INPUTS": len(hardware.inputs),
        "OUTPUTS": len(hardware.outputs),
        "IN_BYTES": hardware.in_bytes,
        "OUT_BYTES": hardware.out_bytes,
        "WORDS": hardware.words,
        "PATIENCE": hardware.patience,
    }
    piece = {"PIECE_BEATS": _PIECE_BYTES // max(hardware.in_bytes, hardware.out_bytes)}
    bench_files = _HERE / "stream_bench.vlt", *files, _HERE / "stream_bench.sv"
    return Device(
        name=name,
        defines={f"BLOCK_{key}": value for key, value in sizes.items()},
        include_dirs=(generated, RUNTIME / "stream"),
        driver=(folder / "driver.c",),
        transport=(RUNTIME / "stream" / "transfer.c",),
        model=tuple(folder.glob("model.c")),
        rtl=Design(top, files, flags=_CHECK_WIDTHS),
        harness=(_HERE / "harness.cpp",),
        bench=Design("stream_bench", bench_files, sizes | piece, (*_CHECK_WIDTHS, f"-DWRAPPER={top}")),
        bench_module="systolab.sim.stream.bench",
    )


def _generate(top: str, hardware: Hardware, rtl_names: list[str]) -> Path:
    """The folder with the wrapper and the headers. Only a change to the ports or the files' names makes them anew."""
    declaration = json.dumps(asdict(hardware), indent=1)

    def build(entry: Path) -> None:
        texts.write_texts(top, hardware, rtl_names, entry)
        (entry / "hardware.json").write_text(declaration)
        command = [sys.executable, "-P", "-m", "systolab.sim.stream.wrapper", top, "hardware.json", f"{top}.sv"]
        run_logged(command, entry / "wrapper.log", what=f"generating {top}")

    generators = [*(_HERE / name for name in ("ports.py", "wrapper.py", "texts.py")), *texts.TEMPLATES]
    return cache.ensure(cache.folder("wrappers", top, [top, declaration, rtl_names, generators]), build)
