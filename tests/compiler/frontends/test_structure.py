"""Which function of a file runs, what is ignored beside it, and how deep its loops may be."""

import numpy as np
import pytest

import systolab
from systolab.errors import InputError
from tests.compiler.frontends.harness import check, function

TWICE = "func.func @twice(%x: i32) -> i32 { %y = arith.addi %x, %x : i32  return %y : i32 }\n"
SQUARE = "func.func @main(%x: i32) -> i32 { %y = arith.muli %x, %x : i32  return %y : i32 }\n"


def test_main_is_the_entry_unless_another_is_named(rng):
    check(TWICE + SQUARE, lambda x: x * x, rng)
    check(TWICE + SQUARE, lambda x: x + x, rng, entry="twice")
    with pytest.raises(InputError, match="choose with --entry: twice, square"):
        systolab.compile(TWICE + SQUARE.replace("main", "square"))


NAMED = """transform.named_sequence @__transform_main(%op: !transform.any_op {transform.readonly})
    -> !transform.gone attributes {note = "}"} { // }
  %loops:2 = transform.structured.tile %op [8, 8] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
  transform.yield
}
"""
SCHEDULES = {
    "in a module of its own": f"{TWICE} module attributes {{transform.with_named_sequence}} {{ {NAMED} }}",
    "ahead of the function": f"module attributes {{transform.with_named_sequence}} {{ {NAMED} {NAMED} {TWICE} }}",
    "a sequence": "!t = !transform.gone\ntransform.sequence failures(propagate) { ^bb0(%op: !t): gone %op }\n" + TWICE,
    "generic": f'"transform.sequence"() ({{ "transform.gone"() : () -> () }}) : () -> ()\n#m = 1 : i32\n{TWICE}',
    "a declaration": f"transform.named_sequence private @tile(!transform.gone)\n{TWICE}",
}


@pytest.mark.parametrize("case", SCHEDULES)
def test_a_schedule_need_not_parse(case, rng):
    check(SCHEDULES[case], lambda x: x + x, rng)


def test_an_error_behind_such_a_schedule_keeps_its_place():
    with pytest.raises(InputError, match=r"<string>:6:52: error: .*undeclared"):
        systolab.compile(NAMED + TWICE.replace("addi %x", "addi %z"))


def nest(depth):
    """Each loop adds its tensor to the result of the next. Every fifth runs `%n` times, and the rest `%m`."""
    text = "%c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index\n"
    for i in range(depth):
        count = "%m" if i % 5 else "%n"
        text += f"%r{i} = scf.for %i{i} = %c0 to {count} step %c1 iter_args(%x{i + 1} = %x{i}) -> t<4xi32> {{\n"
    text += f"%r{depth} = arith.addi %x{depth}, %x0 : t<4xi32>\n"
    for i in range(depth, 0, -1):
        text += f"%s{i} = arith.addi %r{i}, %x{i} : t<4xi32>  scf.yield %s{i} : t<4xi32> }}\n"
    return function("(%x0: t<4xi32>, %n: index, %m: index) -> t<4xi32>", text + "return %r0 : t<4xi32>")


def test_loops_carry_a_tensor_as_deep_as_the_limit(rng):
    start = rng.integers(-999, 999, 4, np.int32)

    def loops(level, x):
        if level == 32:
            return x + start
        for _ in range(1 if level % 5 else 2):
            x = loops(level + 1, x) + x
        return x

    result = systolab.compile(nest(32), backend="cpu").run([start, 2, 1])
    np.testing.assert_array_equal(result.outputs["out0"], loops(0, start))
    with pytest.raises(
        InputError, match=r"<string>:35:8: error: loops that carry tensors are nested more than 32 deep"
    ):
        systolab.compile(nest(33))
