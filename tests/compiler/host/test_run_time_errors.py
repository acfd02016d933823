"""What only the run can find wrong is refused with its place and its sizes."""

import numpy as np
import pytest

import systolab
from systolab.errors import InputError
from tests.compiler.frontends.harness import function

VECTORS = "(%a: t<?xi32>, %b: t<?xi32>, %n: index)"
ROW = "t<?xi32>"

CASES = {
    "elementwise": (
        f"%r = arith.addi %a, %b : {ROW}",
        "arith.addi: axis 0 of operand 0 has size 6, but axis 0 of operand 1 has size 4",
    ),
    "window": (
        f"%r = linalg.conv_1d ins(%a, %b : {ROW}, {ROW}) outs(%b : {ROW}) -> {ROW}",
        "linalg.conv_1d: axis 0 of operand 0 has size 6, but its windows need 7",
    ),
    "slice": (
        f"%r = tensor.extract_slice %a[2] [%n] [1] : {ROW} to {ROW}",
        "tensor.extract_slice: a slice with offset 2, size 5 and stride 1 does not fit axis 0, which has size 6",
    ),
    "insertion": (
        f"%r = tensor.insert_slice %b into %a[0] [%n] [1] : {ROW} into {ROW}",
        "tensor.insert_slice: axis 0 of operand 0 has size 4, but the slice has size 5",
    ),
    "cast": (
        f"%c = tensor.cast %a : {ROW} to t<8xi32>  %r = tensor.cast %c : t<8xi32> to {ROW}",
        "tensor.cast: axis 0 has size 6, but is cast to size 8",
    ),
    "expansion": (
        f"""%e = tensor.expand_shape %a [[0, 1]] output_shape [%n, 2] : {ROW} into t<?x2xi32>
        %r = tensor.collapse_shape %e [[0, 1]] : t<?x2xi32> into {ROW}""",
        "tensor.expand_shape: axis 0 has size 6, but is split into 10 elements",
    ),
    "reshape": (
        f"%r = tensor.reshape %a(%shape) : ({ROW}, t<1xindex>) -> {ROW}",
        "tensor.reshape: 6 elements are reshaped into 5",
    ),
    "negative size": (f"%r = tensor.empty(%minus) : {ROW}", "tensor.empty: one of its sizes is -5"),
    "assertion": (
        f'   cf.assert %never, "100%s {{sure}}"  %r = tensor.empty(%n) : {ROW}',
        "assertion failed: 100%s {sure}",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_is_refused(case):
    body, message = CASES[case]
    values = """%shape = tensor.from_elements %n : t<1xindex>  %zero = arith.constant 0 : index
        %minus = arith.subi %zero, %n : index  %never = arith.cmpi eq, %n, %zero : index"""
    program = systolab.compile(function(f"{VECTORS} -> {ROW}", f"{values}\n{body}\nreturn %r : {ROW}"), backend="cpu")
    with pytest.raises(InputError) as refusal:
        program(np.arange(6), np.arange(4), 5)
    assert str(refusal.value).startswith("<string>:4:")
    assert str(refusal.value).endswith(message)


def test_a_matmul_is_checked_before_it_reaches_the_array():
    a, c = "m<?x?xi8>", "m<?x?xi32>"
    source = function(f"(%a: {a}, %b: {a}, %c: {c})", f"linalg.matmul ins(%a, %b : {a}, {a}) outs(%c : {c})\nreturn")
    program = systolab.compile(source, backend="model")
    with pytest.raises(InputError, match="axis 1 of operand 0 has size 3, but axis 0 of operand 1 has size 4"):
        program(np.ones((2, 3), np.int8), np.ones((4, 5), np.int8), np.ones((2, 5), np.int32))
    assert {op.name for op in program.report.ops} <= {"linalg.matmul", "pad edge tiles"}
