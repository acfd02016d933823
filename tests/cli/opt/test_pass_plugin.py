"""`--pass-plugin`, in `standalone-opt` and in a run."""

import re
from pathlib import Path

import numpy as np
import pytest

import systolab
from systolab.compiler.user_pass import STAGES
from systolab.errors import CheckError, InputError
from tests.cli.opt.tools import standalone_opt

ROOT = Path(__file__).parents[3]
SKIP_ZEROS, PRUNED = (ROOT / "examples" / "passes" / name for name in ("skip_zeros.py", "pruned.mlir"))
HEAD = "from systolab.plugins import *\n"


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "my pässes.py").write_bytes(("\ufeff" + HEAD + text).replace("\n", "\r\n").encode())
        return tmp_path / "my pässes.py"

    return write


def test_a_pass_is_a_flag_with_options_and_help():
    def matmuls(flag):
        return standalone_opt(PRUNED, "--pass-plugin", SKIP_ZEROS, flag).text.count("linalg.matmul")

    assert [matmuls("--skip-zeros"), matmuls("--skip-zeros=min-elements=257")] == [1, 2]
    listed = standalone_opt("--help", f"--pass-plugin={SKIP_ZEROS}").text
    assert re.search(r"--skip-zeros='min-elements=1'\s+Remove each", listed)


def test_the_manual_shows_the_example():
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "writing-a-pass.md").read_text(), re.DOTALL)[1]
    assert SKIP_ZEROS.read_text().endswith(code)


def test_a_run_and_an_estimate_follow_the_pass(tmp_path, rng):
    program = systolab.compile(PRUNED, pass_plugins=[SKIP_ZEROS])
    x, w = rng.integers(-128, 128, (2, 16, 16), dtype=np.int8)
    result = program.run({"arg0": x, "arg1": w, "arg2": np.zeros((16, 16), np.int32)}, check=True)
    assert np.array_equal(result.outputs["out0"], x.astype(np.int32) @ w)
    assert result.report.cycles == systolab.estimate(PRUNED, pass_plugins=[SKIP_ZEROS]).predicted_cycles == 264
    assert systolab.estimate(PRUNED).predicted_cycles == 528
    program.save(tmp_path)
    assert systolab.load(tmp_path).stages["00_1_imported.then1.skip-zeros.mlir"].count("linalg.matmul") == 1


def test_passes_run_around_every_stage_and_their_dumps_sort_in_order(written):
    places = [(side, stage) for stage in STAGES for side in ("before", "after")]
    mark = "root.attributes['my.mark'] = ir.StringAttr.get"
    text = "".join(f"@compiler_pass({s}='{n}')\ndef {s}_{n}(root):\n  {mark}('{s} {n}')\n" for s, n in places)
    stages = systolab.compile(PRUNED, backend="model", pass_plugins=[written(text)]).stages
    assert list(stages) == sorted(stages)
    marks = [re.search(r'my.mark = "(\w+) (\w+)"', stages[name]).groups() for name in stages if name.endswith("mlir")]
    assert marks == [(side, stage) for stage in STAGES for side in ("before", "before", "after")]


def test_a_check_catches_a_wrong_pass(written):
    text = "@compiler_pass(after='imported')\ndef drop(root):\n  for op in find(root, 'linalg.matmul'):\n"
    program = systolab.compile(
        PRUNED, backend="model", pass_plugins=[written(text + "    replace_op(op, op.operands[2])")]
    )
    with pytest.raises(CheckError):
        program.run(check=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("@compiler_pass(after='tiled')\ndef p(root):\n  1 / 0", r"p failed: ZeroDivisionError.*pässes.py:4"),
        ("@compiler_pass(after='tiled')\ndef p(root):\n  exit(3)", r"p failed: SystemExit.*pässes.py:4"),
        ("@compiler_pass(after='imported')\ndef p(m):\n  find(m, 'func.return')[0].erase()", r"py:2: .* invalid IR"),
        (
            "@compiler_pass(after='imported')\ndef p(m):\n  raise error_at(find(m, 'func.return')[0], 'no')",
            r"r:10:3.*no",
        ),
        ("@compiler_pass(after='tiling')\ndef p(root): pass", r"no stage called 'tiling'.*tiled.*py:2"),
        ("@compiler_pass()\ndef p(root, *, n=None): pass", r"option 'n' of p needs a default.*py:2"),
        ("@compiler_pass()\ndef apply_schedule(root): pass", r"py:2: error: .* apply-schedule already"),
        ("@compiler_pass\ndef p(root): pass", r"compiler_pass\(\) takes 0 positional.*py:2"),
        ("def p(root:", r"cannot be loaded: SyntaxError.*py:2"),
        ("def p(root): pass", "has no pass"),
    ],
)
def test_a_fault_is_blamed_on_its_line(written, text, message):
    with pytest.raises(InputError, match=message):
        systolab.compile(PRUNED, backend="model", pass_plugins=[written(text)])


def test_a_missing_file_is_named():
    done = standalone_opt(PRUNED, "--pass-plugin", "nowhere.py")
    assert done.status == 2 and "nowhere.py: there is no such file" in done.errors
