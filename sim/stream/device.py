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
CHECK_WIDTHS = "-Wwarn-WIDTH", "-Werror-WIDTHEXPAND", "-Werror-WIDTHTRUNC"
GENERATORS = tuple(_HERE / name for name in ("buses.py", "ports.py", "wrapper.py"))
_PIECE_BYTES = 1024
"""What Python hands the bench at a time, for the widest stream."""


def rtl_files(hardware: Hardware, folder: Path) -> tuple[Path, ...]:
    if hardware.files:
        return tuple(folder / name for name in hardware.files)
    found = (file for file in (folder / "rtl").rglob("[!.]*") if file.suffix in _RTL_SUFFIXES)
    return tuple(sorted(found, key=lambda file: (not file.stem.endswith("_pkg"), file)))


def sizes(hardware: Hardware) -> dict[str, int]:
    return {
        "INPUTS": len(hardware.inputs),
        "OUTPUTS": len(hardware.outputs),
        "IN_BYTES": hardware.in_bytes,
        "OUT_BYTES": hardware.out_bytes,
        "WORDS": hardware.words,
        "PATIENCE": hardware.patience,
    }


def device(name: str, hardware: Hardware, folder: Path) -> Device:
    top, own, generated = f"systolab_{name}_wrapper", rtl_files(hardware, folder), texts_for(name, hardware, folder)
    files = generated / "waivers.vlt", *own, _HERE / "stream_checker.sv", _wrapper(top, hardware)
    piece = {"PIECE_BEATS": _PIECE_BYTES // max(hardware.in_bytes, hardware.out_bytes)}
    bench_files = _HERE / "stream_bench.vlt", *files, _HERE / "stream_bench.sv"
    return Device(
        name=name,
        defines={f"BLOCK_{key}": value for key, value in sizes(hardware).items()},
        include_dirs=(generated, RUNTIME / "stream"),
        driver=(folder / "driver.c",),
        transport=(RUNTIME / "stream" / "transfer.c", RUNTIME / "stream" / "link.c"),
        model=tuple(folder.glob("model.c")),
        rtl=Design(top, files, flags=CHECK_WIDTHS),
        harness=(_HERE / "harness.cpp",),
        bench=Design("stream_bench", bench_files, sizes(hardware) | piece, (*CHECK_WIDTHS, f"-DWRAPPER={top}")),
        bench_module="systolab.sim.stream.bench",
    )


def texts_for(name: str, hardware: Hardware, folder: Path) -> Path:
    """The folder with the driver's headers and Verilator's waivers."""
    rtl_names = [file.name for file in rtl_files(hardware, folder)]

    def build(entry: Path) -> None:
        texts.write_texts(f"systolab_{name}_wrapper", hardware, rtl_names, entry)
        if hardware.register_map:
            from systolab.sim.stream.register_map import write_header

            write_header(folder / hardware.register_map, entry / texts.REGISTERS_HEADER)

    # A register map may include the files beside it.
    maps = [folder / hardware.register_map] if hardware.register_map else []
    maps += sorted(maps[0].parent.rglob("[!.]*.rdl")) if maps else []
    generators = [*(_HERE / name for name in ("ports.py", "texts.py", "register_map.py")), *texts.TEMPLATES]
    ingredients: cache.Ingredient = [name, json.dumps(asdict(hardware)), rtl_names, maps, generators]
    return cache.ensure(cache.folder("wrappers", f"{name}_headers", ingredients), build)


def _wrapper(top: str, hardware: Hardware) -> Path:
    """Only a change to the ports makes it anew."""
    declaration = json.dumps(asdict(hardware), indent=1)

    def build(entry: Path) -> None:
        (entry / "hardware.json").write_text(declaration)
        command = [sys.executable, "-P", "-m", "systolab.sim.stream.wrapper", top, "hardware.json", f"{top}.sv"]
        run_logged(command, entry / "wrapper.log", what=f"generating {top}")

    return cache.ensure(cache.folder("wrappers", top, [top, declaration, GENERATORS]), build) / f"{top}.sv"
