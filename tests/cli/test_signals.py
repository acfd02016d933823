"""What is left after a command is interrupted or killed."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.programs import matmul
from tests.sim.test_faults import eventually

# The real command, with a stage that never returns from native code and never lets go of the interpreter's lock.
STUCK = """
import ctypes, sys
from systolab.api.runner import Runner
from systolab.cli.main import main

def stuck(*arguments):
    libc, mutex = ctypes.PyDLL(None), ctypes.create_string_buffer(64)
    libc.pthread_mutex_lock(mutex)
    print("stuck", file=sys.stderr, flush=True)
    libc.pthread_mutex_lock(mutex)

Runner._link = stuck
main()
"""
RUNNING = "from systolab.cli.main import main; main()"


def end(folder, script, arguments, is_ready, blow):
    """Signal a command once it is ready, and wait until its children and its temporary files are gone."""
    private, log = folder / "tmp", folder / "stderr"
    private.mkdir()
    with log.open("w") as stderr:
        process = subprocess.Popen(
            [sys.executable, "-c", script, "run", *arguments, "-o", "out.npz"],
            cwd=folder,
            env=dict(os.environ, TMPDIR=str(private)),
            stderr=stderr,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    try:
        eventually(lambda: process.poll() is not None or is_ready(psutil.Process(process.pid)))
        assert process.poll() is None, log.read_text()
        children = psutil.Process(process.pid).children(recursive=True)
        assert children and any(private.iterdir())
        process.send_signal(blow)
        status = process.wait(120)
    finally:
        process.kill()
    eventually(lambda: not any(map(is_alive, children)) and not any(private.iterdir()))
    assert "Traceback" not in log.read_text() and not (folder / "out.npz").exists()
    return status


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGTERM], ids=lambda blow: blow.name)
def test_a_signal_ends_native_code(blow, tmp_path):
    (tmp_path / "gemm.mlir").write_text(matmul(8, 8, 8))

    def is_stuck(process):
        return "stuck" in (tmp_path / "stderr").read_text() and process.status() == psutil.STATUS_SLEEPING

    assert end(tmp_path, STUCK, ["gemm.mlir", "--backend", "cpu"], is_stuck, blow) in (-blow, 128 + blow)


@pytest.mark.parametrize("blow", [signal.SIGTERM, signal.SIGKILL], ids=lambda blow: blow.name)
def test_a_signal_during_a_simulation(blow, tmp_path):
    (tmp_path / "gemm.mlir").write_text(matmul(2048, 2048, 2048))

    def is_simulating(_):
        with suppress(OSError):  # Folders come and go.
            return any((tmp_path / "tmp").glob("*/stderr"))

    assert end(tmp_path, RUNNING, ["gemm.mlir"], is_simulating, blow) in (-blow, 128 + blow)
