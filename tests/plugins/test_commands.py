"""`systolab ip`, `--plugin` and entry points, as a user's shell sees them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import systolab
from systolab.api import blocks

ROOT = Path(__file__).parents[2]
RTL = "rtl/gain_core.sv"


def test_a_new_block_passes_until_its_arithmetic_is_broken(command, folder):
    command("systolab", "ip", "new", "gain")
    written = sorted(folder.rglob("*"))
    assert "gain: 2 passed on verilator" in command("systolab", "ip", "test", "gain").stdout
    assert sorted(folder.rglob("*")) == written

    rtl = folder / "gain" / RTL
    rtl.write_text(rtl.read_text().replace("x_i[lane] + 1", "x_i[lane] - 1"))
    done = command("systolab", "ip", "test", "gain", status=1)
    assert "FAILED  example.mlir" in done.stdout
    assert "2 of 2 failed" in done.stderr


@pytest.mark.slow
def test_a_block_that_ignores_back_pressure_fails(starter):
    verdicts = blocks.test_block(str(starter(RTL, "!valid_o || ready_i", "1'b1")))
    assert "stalled" in next(verdicts).failure


def test_a_wrong_model_fails(starter):
    gain = starter()
    (gain / "model.c").write_text(
        '#include "block.h"\nvoid block_run(const block_call *c) { memset(c->y_o.data, 0, 4 * c->y_o.count); }\n'
    )
    assert next(blocks.test_block(str(gain))).failure == "the block's out0 is different from its model.c"


@pytest.mark.parametrize("name", ["My-Block", "2x", "tile", "linalg", "taken", "a" * 41])
def test_names_that_cannot_be(name, folder):
    (folder / "taken").mkdir()
    with pytest.raises(systolab.InputError, match=name):
        blocks.new_block(folder / name)
    assert [path.name for path in folder.rglob("*")] == ["taken"]


@pytest.mark.parametrize("name", ["stream", "none", "scale", "my_starter_2", "wire"])
def test_names_that_mean_something_else_too(name, folder):
    blocks.new_block(folder / name)
    systolab.compile(folder / name / "example.mlir", backend="cpu", plugins=[folder / name])


def test_a_compiled_folder_remembers_its_plugins(command, folder, starter):
    gain = starter()
    command("systolab", "compile", "gain/example.mlir", "--plugin", "gain", "-o", "built", "--dump-dir", "ir")
    assert "call @gain_scale(" in (folder / "ir" / "06_systolic_call.mlir").read_text()
    command("systolab", "run", "built", "--check", "--report", "report.json")
    assert json.loads((folder / "report.json").read_text())["accelerators"] == {"gain": {"cycles": 77, "macs": 0}}

    (op,) = systolab.load(folder / "built", backend="model").run(check=True).report.ops
    assert (op.placement, op.reason) == ("host", "the block has no C model, so its reference lowering stands in")

    shutil.rmtree(gain)
    with pytest.raises(systolab.InputError, match=r"cannot find the plugin .*gain"):
        systolab.load(folder / "built")


def test_entry_points_and_a_broken_one_among_them(command, folder, starter):
    starter()
    blocks.new_block(folder / "rusty")
    (folder / "rusty" / "block.py").write_text("import a_module_that_is_not_there\n")
    (metadata := folder / "my_blocks-1.0.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: my-blocks\nVersion: 1.0\n")
    (metadata / "entry_points.txt").write_text("[systolab.plugins]\ngain = gain\nrusty = rusty\nlost = lost\n")
    installed = {"PYTHONPATH": str(folder)}

    listing = command("systolab", "ip", "list", status=2, **installed)
    names = [line.split()[0] for line in listing.stdout.splitlines()]
    assert names == ["fft", "resize", "sha256", "stencil", "vec_add", "gain"]
    assert "the plugin rusty is broken: ModuleNotFoundError" in listing.stderr
    assert "the plugin lost is broken" in listing.stderr
    assert "gain.scale" in command("systolab", "run", "gain/example.mlir", "--check", **installed).stdout


@pytest.mark.slow
def test_from_a_wheel_outside_the_checkout(command, folder, tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    junk = shutil.ignore_patterns(".*", "build", "__pycache__", "*.egg-info")
    shutil.copytree(ROOT, source, symlinks=True, ignore=junk)
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", site, source], check=True)
    shutil.rmtree(source)

    installed = {"PYTHONPATH": str(site)}
    where = command("python", "-c", "import systolab.plugins.loading as m; print(m.SHIPPED)", **installed)
    assert where.stdout.strip() == str(site / "systolab" / "ip")
    command("systolab", "ip", "new", "gain", **installed)
    for block in ("gain", "vec_add"):
        command("systolab", "ip", "test", block, **installed)
    command("systolab", "ip", "test", "gain", "--backend", "cocotb", **installed)
    command("systolab", "ip", "new", "dma", "--kind", "memory", **installed)
    command("systolab", "ip", "test", "dma", **installed)
    small = "--set=dim=2", "--set=scratchpad_kib=4", "--set=accumulator_kib=1", "--set=bus_bits=32"
    command("systolab", "run", "dma/example.mlir", "--plugin=dma", "--check", "--target=soc", *small, **installed)
