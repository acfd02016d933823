"""The target's limits, and the files that are generated or must build anywhere."""

import subprocess

import pytest

from systolab.device import RUNTIME
from systolab.errors import InputError
from systolab.isa.generate import generate
from systolab.sim import npu
from systolab.sim.verilate import source_arguments
from systolab.target.loading import load_target
from systolab.target.npu import NpuTarget
from systolab.toolchain.tools import find
from tests.rtl.npu.replay import smallest


def test_the_generated_files_are_current():
    stale = [path.name for path, text in generate().items() if path.read_text() != text]
    assert not stale, "run make generate"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"dim": 12}, "dim"),
        ({"bus_bits": 1024}, "bus_bits"),
        ({"memory_latency": 0}, "memory_latency"),
        ({"commands_prefetched": 3}, "commands_prefetched"),
        ({"stall_seed": -1}, "stall_seed"),
        ({"scratchpad_kib": 192}, "scratchpad_kib.*power of two"),
        ({"scratchpad_kib": 32768}, "scratchpad_kib"),
        ({"dim": 32, "scratchpad_kib": 8}, "scratchpad_kib must be at least 16 with dim = 32"),
        ({"accumulator_kib": 2}, "accumulator_kib must be from 4 to 2048 with dim = 16"),
        ({"dim": 2, "accumulator_kib": 512}, "accumulator_kib must be from 1 to 256 with dim = 2"),
    ],
)
def test_an_impossible_setting_is_refused_by_name(settings, message):
    with pytest.raises(InputError, match=message):
        load_target("npu", settings)


def lint(target):
    command = [find("verilator").path, "--lint-only", "-Wall", "--quiet", *source_arguments(npu.design(target))]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    "target",
    [smallest(2, 512), pytest.param(smallest(32, 32), marks=pytest.mark.slow), NpuTarget(dim=2, scratchpad_kib=16384)],
)
def test_the_extreme_configurations_pass_lint(target):
    result = lint(target)
    assert result.returncode == 0, result.stderr


def test_the_rtl_checks_its_own_parameters():
    assert "must be powers of two" in lint(smallest(2, 32).model_copy(update={"scratchpad_kib": 2})).stderr


def test_the_driver_needs_only_its_board(tmp_path):
    flags = ["-std=c11", "-O2", "-ffreestanding", "-fno-stack-protector", "-nostdlib", "-r"]
    subprocess.run([find("cc").path, *flags, *(RUNTIME / "npu").glob("*.c"), "-o", tmp_path / "driver.o"], check=True)
    needed = subprocess.run(["nm", "-uj", tmp_path / "driver.o"], capture_output=True, text=True, check=True).stdout
    assert {name for name in needed.split() if not name.startswith(("npu_board_", "_GLOBAL"))} <= {"memcpy", "memset"}
