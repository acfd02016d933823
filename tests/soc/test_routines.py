"""The firmware's own routines, compiled for this machine and held against its FPU and C library."""

import subprocess
from pathlib import Path

from systolab.device import RUNTIME
from systolab.toolchain import find

RENAMED = [
    "memcpy",
    "memmove",
    "memset",
    "malloc",
    "calloc",
    "realloc",
    "aligned_alloc",
    "free",
    "roundeven",
    "roundevenf",
]


def test_soft_float_copies_and_heap_agree_with_this_machine(tmp_path, rng):
    compiler = [find("cc").path, "-O2", "-w", "-ffp-contract=off", "-fno-builtin"]
    sources = [RUNTIME / "soc" / "firmware" / f"{name}.c" for name in ("soft_float", "math", "copies", "heap")]
    renames = [f"-D{name}=own_{name}" for name in RENAMED]
    subprocess.run(
        [*compiler, "-U_FORTIFY_SOURCE", f"-I{RUNTIME / 'core'}", *renames, "-c", *sources], cwd=tmp_path, check=True
    )
    inputs = Path(__file__).with_name("routines.c"), *tmp_path.glob("*.o")
    subprocess.run([*compiler, *inputs, "-lm", "-o", tmp_path / "check"], check=True)
    result = subprocess.run([tmp_path / "check", str(rng.integers(1 << 30))], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
