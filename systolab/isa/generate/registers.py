"""Turns the SystemRDL source of the npu's registers into their RTL, their C header and their table."""

import tempfile
from pathlib import Path

from peakrdl_cheader.exporter import CHeaderExporter
from peakrdl_regblock import RegblockExporter
from peakrdl_regblock.cpuif.axi4lite import AXI4Lite_Cpuif_flattened
from peakrdl_regblock.udps import ALL_UDPS
from systemrdl.compiler import RDLCompiler
from systemrdl.node import AddrmapNode, RegNode

SOURCE = "rtl/npu/npu_registers.rdl"
_WAIVED_RULES = ("CMPCONST", "GENUNNAMED", "MULTIDRIVEN", "UNUSEDPARAM", "UNUSEDSIGNAL")


def generate(source: str) -> dict[str, str]:
    """The text of each generated file, by its path in the source tree."""
    compiler = RDLCompiler()
    for extension in ALL_UDPS:
        compiler.register_udp(extension)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (copy := folder / Path(SOURCE).name).write_text(source)
        compiler.compile_file(str(copy))
        top = compiler.elaborate().top
        RegblockExporter().export(top, scratch, cpuif_cls=AXI4Lite_Cpuif_flattened, default_reset_activelow=True)
        CHeaderExporter().export(top, str(folder / "registers.h"))
        files = {f"rtl/npu/generated/{path.name}": _waived(path.read_text()) for path in folder.glob("*.sv")}
        files["runtime/npu/registers.h"] = _freestanding((folder / "registers.h").read_text())
    return files | {"docs/npu-registers.md": _table(top)}


def _waived(rtl: str) -> str:
    """Turn off, for this file alone, the lint rules that the generator's style breaks."""
    waivers = "".join(f"/* verilator lint_off {rule} */\n" for rule in _WAIVED_RULES)
    return f"/* verilator lint_save */\n{waivers}{rtl.rstrip()}\n/* verilator lint_restore */\n"


def _freestanding(header: str) -> str:
    return header.replace("#include <assert.h>\n", "").replace("static_assert", "_Static_assert")


def _table(top: AddrmapNode) -> str:
    lines = [
        "# The `npu`'s registers",
        "",
        f"Generated from [`{SOURCE}`](../{SOURCE}). [npu.md](npu.md) explains marks, counters and error codes.",
        "",
        "| Offset | Register | Bits | Field | Access | Reset | Meaning |",
        "| --- | --- | --- | --- | --- | --- | --- |",
    ]
    for register in (node for node in top.descendants() if isinstance(node, RegNode)):
        count = f"[{register.n_elements}]" if register.is_array else ""
        for field in register.fields():
            reset = field.get_property("reset")
            cells = [
                f"{register.raw_absolute_address:#04x}",
                f"`{register.inst_name}{count}`",
                f"{field.msb}:{field.lsb}",
                f"`{field.inst_name}`",
                field.get_property("sw").name,
                f"{reset:#x}" if isinstance(reset, int) else "",
                str(field.get_property("desc")),
            ]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines) + "\n"
