import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from systolab import cache, toolchain
from systolab.errors import ToolError
from systolab.progress import SILENT
from systolab.toolchain.builder import Unit, building
from tests.sim.client import run_client


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """A new cache, which has the same tools."""
    toolchain.find("cc")
    tools, new = cache.root() / "tools", tmp_path / "ma mémoire"
    tools.mkdir(exist_ok=True)
    new.mkdir()
    (new / "tools").symlink_to(tools)
    monkeypatch.setenv("SYSTOLAB_CACHE", str(new))
    return new


def test_a_file_counts_by_its_content_and_not_its_place(tmp_path):
    first, second = tmp_path / "a" / "top.sv", tmp_path / "b" / "top.sv"
    for file in (first, second):
        file.parent.mkdir()
        file.write_text("same")
    assert cache.digest([first, {"DIM": 8}]) == cache.digest([second, {"DIM": 8}]) != cache.digest([first, {"DIM": 4}])
    second.write_text("edit")
    assert cache.digest(first) != cache.digest(second)


def test_of_many_at_once_one_builds(empty_cache):
    builds = []

    def build(entry):
        builds.append(entry)
        time.sleep(0.1)
        (entry / "result").write_text("whole")

    def read(_):
        return (cache.ensure(cache.folder("tests", "entry", 1), build) / "result").read_text()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, range(4))) == ["whole"] * 4
    assert len(builds) == 1


def test_an_interrupted_build_starts_afresh(empty_cache):
    def interrupted(entry):
        (entry / "half").touch()
        raise KeyboardInterrupt

    entry = cache.folder("tests", "entry", 1)
    with pytest.raises(KeyboardInterrupt):
        cache.ensure(entry, interrupted)
    cache.ensure(entry, lambda entry: (entry / "whole").touch())
    assert ((entry / "half").exists(), (entry / "whole").exists()) == (False, True)


def test_a_cache_that_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SYSTOLAB_CACHE", str(tmp_path / "file"))
    with pytest.raises(ToolError, match="SYSTOLAB_CACHE"):
        cache.ensure(cache.folder("tests", "entry", 1), lambda entry: None)


def test_an_object_follows_its_headers_and_flags(empty_cache, tmp_path):
    (tmp_path / "unit.c").write_text('#include "value.h"\nint value = VALUE;\n')

    def compiled(value, *flags):
        (tmp_path / "value.h").write_text(f"#define VALUE {value}\n")
        with building(SILENT) as builder:
            (result,) = builder.compile([Unit(tmp_path / "unit.c", flags, (tmp_path,))], step="")
        return result, result.stat().st_mtime_ns

    first = compiled(1)
    assert len({first, compiled(2), compiled(1, "-O2")}) == 3
    assert compiled(1) == first


@pytest.mark.parametrize("backend", ["model", pytest.param("cocotb", marks=pytest.mark.slow)])
def test_two_cold_runs_at_once_in_a_cache_with_a_space(backend, empty_cache, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("run") for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(lambda folder: run_client(folder, backend, 2).stdout, folders)) == ["0 wrong\n"] * 2
    assert any((empty_cache / "objects").iterdir())


DAMAGE = {
    "emptied": lambda entry: (entry / "bin" / "tool").write_text(""),
    "cut off": lambda entry: (entry / "bin" / "tool").write_text("who"),
    "deleted": lambda entry: (entry / "bin" / "tool").unlink(),
    "not executable": lambda entry: (entry / "bin" / "tool").chmod(0o644),
    "its list cut off": lambda entry: (entry / ".complete").write_text('{"bin/'),
    "a file in its place": lambda entry: (shutil.rmtree(entry), entry.touch()),
    "overwritten": lambda entry: (entry / "bin" / "tool").write_text("wh0le"),
    "its list emptied": lambda entry: (entry / ".complete").write_text(""),
}


@pytest.mark.parametrize(
    ("damage", "is_download"), [*((name, False) for name in DAMAGE), *((name, True) for name in list(DAMAGE)[:-2])]
)
def test_a_damaged_entry_is_built_again(damage, is_download, tmp_path):
    builds = []

    def build(entry):
        builds.append(entry)
        (entry / "bin").mkdir()
        (entry / "bin" / "tool").write_text("whole")
        (entry / "bin" / "tool").chmod(0o755)

    DAMAGE[damage](cache.ensure(tmp_path / "entry", build, is_download=is_download))
    for _ in range(2):
        entry = cache.ensure(tmp_path / "entry", build, is_download=is_download)
    assert ((entry / "bin" / "tool").read_text(), len(builds)) == ("whole", 2)


def test_a_run_mends_empty_objects_and_versions(empty_cache, tmp_path):
    run_client(tmp_path, "model", 2)
    for file in (*empty_cache.glob("objects/*/unit.o"), *empty_cache.glob("versions/*/version")):
        file.write_bytes(b"")
    assert run_client(tmp_path, "model", 2).stdout == "0 wrong\n"
