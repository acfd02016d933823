"""Program files as editors save them, and files that are no program."""

import codecs

import numpy as np
import pytest

import systolab
from systolab.compiler.frontends.mlir import source
from systolab.errors import InputError
from tests.cli.opt.tools import standalone_opt
from tests.compiler.frontends.harness import function

PROGRAM = """// Ελληνικά, 日本語, "an open quote, and {{{
func.func @"größe %d"(%a: tensor<3xi32>) -> tensor<3xi32> {
  %r = arith.addi %a, %a : tensor<3xi32>
  return %r : tensor<3xi32>
}
"""

FORMS = {
    "BOM and CRLF": lambda: codecs.BOM_UTF8 + PROGRAM.replace("\n", "\r\n").encode(),
    "CR": lambda: PROGRAM.replace("\n", "\r").encode(),
    "UTF-16": lambda: PROGRAM.encode("utf-16"),
    "UTF-16 without a BOM": lambda: ("    " + PROGRAM).encode("utf-16-be"),
    "Latin-1": lambda: PROGRAM.encode("latin-1", "replace"),
    "spaces from a web page": lambda: PROGRAM.replace("  %r", "\xa0\u2003%r").encode(),
}


def doubling_calls(depth):
    call = "%{} = call @g{}(%{}) : (i32) -> i32\n"
    steps = (call.format("y", i + 1, "x") + call.format("r", i + 1, "y") for i in range(depth))
    bodies = [*steps, "%r = arith.muli %x, %x : i32\n"]
    return "".join(f"func.func @g{i}(%x: i32) -> i32 {{ {body} return %r : i32 }}\n" for i, body in enumerate(bodies))


BAD = {
    "empty": (b"", r"p\.mlir: error: there is no function"),
    "binary": (bytes(range(256)), r"p\.mlir: error: this is a binary file"),
    "cut off": (PROGRAM[:-30], r"p\.mlir:\d+:\d+: error: .*cut off"),
    "cut-off bytecode": (b"ML\xefR\x0dMLIR24\0\x01", r"p\.mlir: error: cannot read the bytecode"),
    "elided weights": (
        function("() -> t<4xf32>", "%c = arith.constant dense_resource<__elided__> : t<4xf32>\nreturn %c : t<4xf32>"),
        r":2:6: error: this constant's resource is missing",
    ),
    "scalable vector": (
        function("(%x: f32)", "%v = vector.broadcast %x : f32 to v<[4]xf32>\nvector.print %v : v<[4]xf32>\nreturn"),
        ":2:6: .*fixed length",
    ),
    "long double": (
        function("(%x: f32)", "%v = arith.extf %x : f32 to f80\nvector.print %v : f80\nreturn"),
        ":2:6: error: f80 cannot be compiled",
    ),
    "LFS pointer": ("version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "syntax": (PROGRAM.replace("%a, %a", "%a %a"), r"p\.mlir:3:\d+: error: expected ','"),
    "verifier": (PROGRAM.replace("-> tensor<3", "-> tensor<4"), r"p\.mlir:4:3: error: type of return operand"),
    "unknown dialect": (function("()", "tfl.add\nreturn"), r"p\.mlir:2:1: error: unknown dialect 'tfl'"),
    "unknown dialect, generic": (function("()", '"tfl.add"() : () -> ()\nreturn'), r":2:\d+: error: .*unknown dialect"),
    "unknown type": (function("(%a: !torch.int)", "return"), r":1:\d+: error: unknown dialect 'torch'"),
    "undefined function": (
        "func.func private @helper()\n" + function("()", "call @helper() : () -> ()\nreturn"),
        r"p\.mlir:1:1: error: 'helper' is declared but not defined",
    ),
    "bad escape": ('\nfunc.func @f() { return loc("\\FF") }', r":2: error: the escapes in a name spell no UTF-8"),
    "no lowering": (function("()", "gpu.barrier\nreturn"), r"p\.mlir:2:1: error: 'gpu.barrier' has no lowering"),
    "deep regions": (function("()", "scf.execute_region {\n" * 100_000), r":129: error: .*nested more than 128"),
    "deep attribute": ("#a = " + "[" * 10**6, r":1: error: .*nested more than 128"),
    "long expression": ("\n#m = affine_map<(d) -> (" + "-" * 10**5 + "d)>", ":2: error: .*more than 1000 operators"),
    "doubling aliases": (
        "!t0 = i8\n" + "".join(f"!t{i + 1} = tuple<!t{i}, !t{i}>\n" for i in range(60)),
        ":17: error: aliases are nested",
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_how_it_was_saved_changes_nothing(form, tmp_path):
    path = tmp_path / "mon modèle.mlir"
    path.write_bytes(FORMS[form]())
    program = systolab.compile(path, backend="cpu")
    assert program([1, 2, 3]).tolist() == [2, 4, 6]
    assert program.report.ops[0].location.startswith(f"{path}:3:")


def test_bytecode(tmp_path):
    assert standalone_opt("--emit-bytecode", "-o", tmp_path / "p.mlirbc", stdin=PROGRAM).status == 0
    assert systolab.compile(tmp_path / "p.mlirbc", backend="cpu")([1, 2, 3]).tolist() == [2, 4, 6]


def test_bytecode_on_which_the_bindings_would_abort():
    damaged = standalone_opt("--emit-bytecode", stdin=PROGRAM).output.replace(b"<stdin>", b"<std\xffn>")
    with pytest.raises(InputError, match="it is damaged"):
        systolab.compile(damaged)


@pytest.mark.parametrize("case", BAD)
def test_is_refused(case, tmp_path):
    content, message = BAD[case]
    (tmp_path / "p.mlir").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(InputError, match=message):
        systolab.compile(tmp_path / "p.mlir", backend="cpu")


def test_a_folder_and_a_huge_file_are_refused(tmp_path):
    with pytest.raises(InputError, match="folder"):
        systolab.compile(tmp_path)
    with (tmp_path / "p.mlir").open("wb") as file:
        file.truncate(source.LARGEST_FILE + 1)
    with pytest.raises(InputError, match="larger than the limit of 1 GiB"):
        systolab.compile(tmp_path / "p.mlir")


def test_the_deepest_nesting_that_is_allowed_runs():
    depth = source.DEEPEST_NESTING - 2
    body = "scf.if %c {\n" * depth + "memref.store %c, %m[] : m<i1>\n" + "}\n" * depth + "return"
    assert systolab.compile(function("(%c: i1, %m: m<i1>)", body), backend="cpu")(True, np.array(False))


def test_inlining_does_not_explode():
    program = systolab.compile(doubling_calls(30), backend="cpu", entry="g0")
    assert len(program.stages["00_1_imported.mlir"].splitlines()) < 10_000
