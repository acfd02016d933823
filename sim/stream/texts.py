"""What is generated for a block beside its wrapper: two C headers, and Verilator's waivers."""

import re
from collections.abc import Sequence
from pathlib import Path
from string import Template

from systolab.sim.stream.ports import Hardware, Port

REGISTERS_HEADER = "block_registers.h"
TEMPLATES = tuple(Path(__file__).with_name(name) for name in ("block.h.txt", "block_layout.h.txt", "waivers.vlt.txt"))


def write_texts(wrapper: str, hardware: Hardware, rtl_names: Sequence[str], folder: Path) -> None:
    streams = [*hardware.inputs, *hardware.outputs]
    fields = [f"{port.dtype}_t {port.name}{f'[{port.count}]' * (port.count > 1)};" for port in hardware.registers]
    fields += [_array(port, "const ") for stream in hardware.inputs for port in stream.data]
    fields += [_array(port, "") for stream in hardware.outputs for port in stream.data]
    lists = {
        "fields": fields or ["char no_streams;"],
        "registers": [
            f"REGISTER({port.name}, {hardware.word_of(position)})" for position, port in enumerate(hardware.registers)
        ],
        "ports": [
            f"PORT({port.name}, {k}, {stream.offset_of(position)}, {port.bytes})"
            for k, stream in enumerate(streams)
            for position, port in enumerate(stream.data)
        ],
        "streams": [
            f"STREAM({each.valid}, {each.keep_offset if each.keep else 0}, {each.last_offset if each.last else 0})"
            for each in streams
        ],
        "wrapper": [wrapper],
        "own_files": [f'lint_off -rule WIDTH -file "*/{_as_pattern(name)}"' for name in rtl_names],
    }
    headers = ["block_board.h"] * hardware.is_mapped + [REGISTERS_HEADER] * bool(hardware.register_map)
    values = {name: "\n  ".join(lines) for name, lines in lists.items()}
    values["includes"] = "".join(f'#include "{header}"\n' for header in headers)
    for template in TEMPLATES:
        text = Template(template.read_text()).substitute(values)
        (folder / template.stem).write_text(text)


def _as_pattern(name: str) -> str:
    return re.sub(r"[^\w.]", "*", name, flags=re.ASCII)


def _array(port: Port, qualifier: str) -> str:
    return f"BLOCK_ARRAY({qualifier}{port.dtype}_t) {port.name};"
