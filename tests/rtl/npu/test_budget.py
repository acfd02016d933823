"""The default npu's storage, counted in its netlist."""

import json
import subprocess

import pytest

from systolab.sim import npu
from systolab.toolchain.tools import find
from tests.rtl.npu.replay import DEFAULT


def storage_bytes(folder):
    """Of the SRAMs, and of every other register and memory outside the array."""
    files = " ".join(f'"{file}"' for file in npu.design(DEFAULT).files)
    (folder / "files").write_text(files)
    script = "read_slang -D SYNTHESIS --top npu --blackboxed-module systolic_array -f files; "
    script += "opt -fast; wreduce; splitcells t:$*dff*; opt_clean; memory -nomap -nordff; write_json netlist.json"
    subprocess.run([find("yosys").path, "-q", "-p", script], cwd=folder, check=True)
    bits = {True: 0, False: 0}
    for name, cell in json.loads((folder / "netlist.json").read_text())["modules"]["npu"]["cells"].items():
        if cell["type"] == "$mem_v2":
            if not int(cell["parameters"]["WR_PORTS"], 2):
                continue  # A table of constants is logic: it holds no data.
            bits["i_sram" in name] += int(cell["parameters"]["SIZE"], 2) * int(cell["parameters"]["WIDTH"], 2)
        elif "dff" in cell["type"]:
            bits[False] += len(cell["connections"]["Q"])
    return bits[True] // 8, bits[False] // 8


@pytest.mark.slow
def test_all_other_buffers_hold_at_most_8_kib(tmp_path):
    srams, others = storage_bytes(tmp_path)
    assert srams == 1024 * (DEFAULT.scratchpad_kib + DEFAULT.accumulator_kib)
    assert others <= 8192
