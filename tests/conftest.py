"""What all tests share: one seed, which is printed and can be replayed, and ways to run the commands."""

import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from systolab.cli.main import app
from tests.programs import matmul
from tests.seed import SEED, generator

settings.register_profile(
    "seeded", deadline=None, database=None, derandomize=False, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config):
    """Hypothesis draws from the same seed, unless `--hypothesis-seed` gives it another."""
    if config.option.hypothesis_seed is None:
        config.option.hypothesis_seed = str(SEED)


def pytest_report_header():
    return f"random sizes and data come from SYSTOLAB_TEST_SEED={SEED}"


@pytest.fixture
def rng(request):
    """A generator that depends on the seed and on the test's name alone, so a test replays by itself."""
    print(f"replay with: SYSTOLAB_TEST_SEED={SEED} pytest '{request.node.nodeid}'")
    return generator(zlib.crc32(request.node.nodeid.encode()))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The current folder, with `gemm.mlir`."""
    path = tmp_path / "mes études"
    path.mkdir()
    (path / "gemm.mlir").write_text(matmul(40, 96, 72))
    monkeypatch.chdir(path)
    return path


@pytest.fixture
def cli(folder):
    """Runs a command in this process, and returns what it printed. Its errors come as exceptions."""
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False).output


@pytest.fixture
def start():
    """Starts one of the environment's commands. It is killed when the test ends."""
    processes = []

    def start(name, *arguments, **options):
        processes.append(subprocess.Popen([Path(sys.executable).with_name(name), *arguments], text=True, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.communicate()
