import subprocess
import sys
from pathlib import Path

import pytest

import systolab
from systolab.compiler.pass_manager import project_passes
from tests.cli.opt.tools import standalone_opt
from tests.programs import matmul

DOUBLE = """func.func @f(%a: i32) -> i32 {
  %z = arith.constant 0 : i32
  %r = arith.addi %a, %z : i32
  return %r : i32
}
"""
BROKEN = "func.func @g() {\n  // expected-error @+1 {{undeclared SSA value}}\n  return %x : i32\n}\n"


def test_the_installed_command_reads_stdin():
    command = [Path(sys.executable).with_name("standalone-opt"), "--canonicalize"]
    assert "return %arg0" in subprocess.run(command, input=DOUBLE, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [
        (["-canonicalize=max-iterations=2 top-down=true"], "return %arg0"),
        (["--pass-pipeline", "builtin.module(func.func(canonicalize), internalize-symbols)"], "@program.f"),
        (["--mlir-print-op-generic"], '"arith.addi"('),
        (["--mlir-print-debuginfo", "--mlir-print-local-scope"], 'loc("<stdin>":3:8)'),
        (["--convert-to-llvm", "--mlir-to-llvmir"], "define i32 @f(i32 %0)"),
    ],
)
def test_flags(arguments, wanted):
    assert wanted in standalone_opt(*arguments, stdin=DOUBLE).text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--no-such-pass"], "there is no pass called 'no-such-pass'"),
        (["--cse=speed=11"], "cannot run 'cse{speed=11}'"),
        (["--conv-vectorization=strip-mining=wide"], "'wide' is no int"),
        (["--conv-vectorization=strip-mining=-1"], "strip-mining must be from 0"),
        (["--pass-pipeline=builtin.module(cse"], "unbalanced"),
        (["--cse", "--pass-pipeline=cse"], "cannot be combined"),
        (["--mlir-to-llvmir"], "<stdin>:2:8: error: 'arith.constant' has no lowering"),
        (["--target", "npu", "--set", "dim=3"], "dim"),
        (["missing.mlir"], "missing.mlir: error: cannot read it"),
    ],
)
def test_bad_flags(arguments, message):
    done = standalone_opt(*arguments, stdin=DOUBLE)
    assert (done.status, done.text) == (2, "")
    assert message in done.errors


def test_help_lists_every_pass():
    text = standalone_opt("--help").text
    assert all(f"--{name}" in text for name in project_passes())


def test_prints_the_ir_after_each_pass():
    errors = standalone_opt("--cse", "--canonicalize", "--mlir-print-ir-after-all", stdin=DOUBLE).errors
    assert errors.count("IR Dump After") == 2
    assert errors.count("arith.addi") == 1


def test_unregistered_dialects_need_their_flag():
    text = '"mine.op"() : () -> ()'
    assert standalone_opt(stdin=text).status == 2
    assert text in standalone_opt("--allow-unregistered-dialect", stdin=text).text


def test_parts_keep_their_line_numbers_and_a_failure_keeps_the_old_output(tmp_path):
    (output := tmp_path / "out.mlir").write_text("old")
    done = standalone_opt("--split-input-file", "-o", output, stdin=f"{DOUBLE}// -----\n{BROKEN}")
    assert (done.status, output.read_text()) == (2, "old")
    assert done.errors.startswith("<stdin>:9:10: error: use of undeclared")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (BROKEN, None),
        (BROKEN.replace("@+1 {{undeclared", "@below {{undeclared"), None),
        (BROKEN.replace("error @+1 {{undeclared SSA", "error-re @+1 {{un{{.*}} SSA"), None),
        (BROKEN.replace("@+1", "@+2"), "unexpected error: use of undeclared"),
        (BROKEN.replace("%x : i32", ""), 'expected error "undeclared SSA value" was not produced'),
    ],
)
def test_verify_diagnostics(text, complaint):
    done = standalone_opt("--verify-diagnostics", stdin=text)
    assert done.status == bool(complaint)
    assert complaint in done.errors if complaint else not done.errors


@pytest.mark.parametrize("size", [19, "?"])
def test_every_dump_reads_back(size):
    stages = systolab.compile(matmul(size, 9, 8), backend="model").stages
    for name in list(stages)[:-1]:
        assert standalone_opt(stdin=stages[name]).text.strip() == stages[name].strip(), name
    assert "@systolic_matmul_8x8" in standalone_opt("--mlir-to-llvmir", stdin=stages["07_llvm.mlir"]).text
