"""`systolab run`, `compile` and `doctor`, as a user's shell sees them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from systolab.cli import options
from tests.programs import matmul, matmul_inputs, matmul_result

DEMO = Path(__file__).parents[2] / "examples" / "demo"


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "mon dossier é"
    path.mkdir()
    (path / "gemm.mlir").write_text(matmul(9, 10, 11))
    return path


@pytest.fixture
def systolab(folder):
    def run(*arguments, status=0):
        command = [Path(sys.executable).with_name("systolab"), *arguments]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return done

    return run


def test_run_writes_what_was_asked_for_and_nothing_else(systolab, folder, rng):
    a, b, c = matmul_inputs(rng, 9, 10, 11)
    np.savez(folder / "in.npz", arg0=a, arg1=b, arg2=c)
    done = systolab(
        "run", "gemm.mlir", "-i", "in.npz", "-o", "out.npz", "--report", "r.json", "--dump-dir", "ir", "--check"
    )

    np.testing.assert_array_equal(np.load(folder / "out.npz")["out0"], matmul_result(a, b, c), strict=True)
    report = json.loads((folder / "r.json").read_text())
    assert (report["backend"], report["target"]["dim"], report["ops"][0]["location"]) == (
        "verilator",
        8,
        "gemm.mlir:2:8",
    )
    assert "checked: yes" in done.stdout
    assert f"cycles: {report['cycles']:,}" in done.stdout
    assert {path.name for path in folder.iterdir()} == {"gemm.mlir", "in.npz", "out.npz", "r.json", "ir"}
    assert len(list((folder / "ir").glob("0[1-8]_*"))) == 8


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.mlir"], "missing.mlir"),
        (["gemm.mlir", "-i", "gemm.mlir"], "not NumPy's"),
        (["gemm.mlir", "--backend", "fpga"], "fpga"),
        (["gemm.mlir", "--target", "npu", "--set", "bus=64"], "no setting 'bus'"),
        (["gemm.mlir", "--waves", "w.fst", "--backend", "model"], "simulates no RTL"),
        (["gemm.mlir", "--waves-to", "5"], "go with --waves"),
        (["gemm.mlir", "--report", "gemm.mlir/r.json"], "is not a folder"),
        (["gemm.mlir", "--schedule-dir", "."], "neither matmul_tile.mlir"),
        (["gemm.mlir", "--report", "gemm.mlir"], "it is an input"),
        (["gemm.mlir", "--html", "out.npz"], "another of its outputs"),
        (["."], "no program.json"),
    ],
)
def test_bad_input_is_status_2_and_leaves_older_files(systolab, folder, arguments, message):
    (folder / "out.npz").write_text("older")
    done = systolab("run", *arguments, "-o", "out.npz", status=2)
    assert message in done.stderr
    assert (done.stdout, (folder / "out.npz").read_text()) == ("", "older")


def test_a_compiled_driver_runs_alone_and_on_any_backend(systolab, folder):
    systolab("compile", DEMO / "matmul.mlir", "--driver", DEMO / "main.c", "-o", "out")
    assert subprocess.check_output([folder / "out" / "program"], text=True).startswith("PASS")
    for backend in ("cocotb", "model"):
        assert systolab("run", "out", "--backend", backend, "--check").stdout.startswith("PASS")
    assert "compiled already" in systolab("run", "out", "--target", "npu", status=2).stderr


def test_a_cxx_driver_gets_a_dynamic_result_and_its_failure_is_status_1(systolab, folder):
    (folder / "any.mlir").write_text(matmul("?", "?", "?"))
    (folder / "values.h").write_text("static int8_t a[] = {1, 2}, b[] = {3, 4}; static int32_t c[] = {100};\n")
    (folder / "main.cpp").write_text("""
        #include <cstdio>
        #include <cstdlib>
        #include "program.h"
        #include "values.h"
        int main() {
          auto x = systolab::make_memref(a, 1, 2), y = systolab::make_memref(b, 2, 1);
          auto z = systolab::make_memref(c, 1, 1);
          program_out0 result{};
          _mlir_ciface_f_entry(&x, &y, &z, &result);
          std::fprintf(stderr, "got %d, and c is still %d\\n", result(0, 0), c[0]);
          std::free(result.allocated);
          return 7;
        }""")
    systolab("compile", "any.mlir", "--driver", "main.cpp", "--backend", "model", "-o", "out")
    assert "got 111, and c is still 100" in systolab("run", "out", status=1).stderr


@pytest.mark.parametrize("name", ["gemm.mlir:5:8", "/conv/k=3", "a=b,c=d/Conv"])
@pytest.mark.parametrize("schedule", ["m=64", "m=64, n=32,order=nm"])
def test_a_schedule_is_told_from_the_name_before_it(name, schedule):
    assert options.schedules([f"{name}={schedule}"]) == {name: schedule}


def test_doctor_names_the_tools_and_tries_them(systolab):
    lines = systolab("doctor", "--try").stdout.splitlines()
    assert any(line.startswith("verilator ") for line in lines)
    assert lines[-3:] == ["model: works", "verilator: works", "cocotb: works"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["run", "gemm.mlir", "--backend", "cpu", "-o", "old.npz", "--html", "new/r.html", "--report", "/dev/full"],
        ["run", "gemm.mlir", "--waves", "old.fst", "--report", "old.json", "--trace", "/dev/full"],
        ["compile", "gemm.mlir", "--backend", "cpu", "-o", "new", "--report", "/dev/full"],
    ],
    ids=["outputs", "waves", "folder"],
)
def test_an_output_that_cannot_be_written_holds_back_the_others(systolab, folder, arguments):
    older = [folder / name for name in ("old.npz", "old.fst", "old.json")]
    for file in older:
        file.write_text("older")
    assert "cannot write /dev/full" in systolab(*arguments, status=2).stderr
    assert set(folder.iterdir()) == {folder / "gemm.mlir", *older}
    assert [file.read_bytes() for file in older] == [b"older"] * 3


def test_a_file_holds_what_its_name_says_or_gets_a_warning(systolab, folder):
    done = systolab("run", "gemm.mlir", "--backend", "cpu", "--report", "r.html", "--html", "page.json")
    assert (folder / "r.html").read_text().lower().startswith("<!doctype html>")
    assert [line for line in done.stderr.splitlines() if "warning" in line] == [
        "warning: page.json holds HTML, despite its name"
    ]
