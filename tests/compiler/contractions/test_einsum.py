"""Contractions of any shape, sign and layout, drawn by Hypothesis and held against `numpy.einsum`."""

import math
import os
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import as_strided

import systolab
from tests.programs import integers

EXAMPLES = int(os.environ.get("SYSTOLAB_TEST_EXAMPLES", "30"))


@dataclass
class Side:
    axes: list  # For each axis, its (loop, step) terms.
    bits: int
    unsigned: bool
    zero_point: int


@dataclass
class Case:
    sizes: list
    sides: list
    result_loops: list
    result_bits: int
    container: str
    dynamic: bool
    commuted: bool
    twice: str | None  # Whether both sides read `%a`: as two operands, or as one element that is squared.
    seed: int

    def shape(self, axes):
        return [sum(step * (self.sizes[loop] - 1) for loop, step in terms) + 1 for terms in axes]

    @property
    def result_axes(self):
        return [[(loop, 1)] for loop in self.result_loops]


@st.composite
def cases(draw):
    # Only the result has a loop `u`. Loops `p` and `q` are summed over, but only one side has them.
    twice = draw(st.sampled_from([None, None, None, None, "operand", "element"]))
    further = {None: "bbmmmnnnuupq", "operand": "bmmu", "element": "bu"}[twice]
    roles = ["k"] * draw(st.integers(1, 2)) + draw(st.lists(st.sampled_from(further), max_size=2 if twice else 4))
    roles = draw(st.permutations(roles))
    sizes = [draw(st.integers(1, 19 if len(roles) <= 3 else 5)) for _ in roles]

    def loops(kinds):
        return draw(st.permutations([loop for loop, role in enumerate(roles) if role in kinds]))

    lhs, rhs = ([[(loop, 1)] for loop in loops(kinds)] for kinds in ("bmkp", "bknq"))
    if twice:
        # As in a Gram matrix, each loop of rows has a loop of columns that runs over the same axis.
        columns = {row: len(roles) + i for i, row in enumerate(loops("m"))}
        roles, sizes = [*roles, *"n" * len(columns)], [*sizes, *(sizes[row] for row in columns)]
        rhs = [[(columns.get(loop, loop), 1)] for [(loop, _)] in lhs]
    elif draw(st.integers(0, 7)) == 0:
        side = draw(st.sampled_from([lhs, rhs]))
        side.append(draw(st.sampled_from(side)))  # A diagonal.
    # A window merges the axis of a row's loop with that of a summed one. Without columns it would be depthwise.
    for row, tap in zip(loops("m"), loops("k"), strict=False) if not twice else ():
        if ("b" not in roles or any(sizes[n] > 1 for n in loops("n"))) and draw(st.booleans()):
            lhs[lhs.index([(row, 1)])] = [(row, draw(st.integers(1, 3))), (tap, draw(st.integers(1, 2)))]
            lhs.remove([(tap, 1)])

    zero_points = st.just(0) | st.integers(-128, 255) | st.integers(-70000, 70000)
    sides = [
        Side(axes, draw(st.sampled_from([8, 8, 16])), draw(st.booleans()), draw(zero_points)) for axes in (lhs, rhs)
    ]
    if twice:
        sides[1].bits = sides[0].bits
    return Case(
        sizes,
        draw(st.permutations(sides)),
        loops("bmnu"),
        draw(st.sampled_from([32, 32, 32, 8, 16, 64])),
        draw(st.sampled_from(["tensor", "memref"])),
        draw(st.integers(0, 3)) == 0,
        draw(st.booleans()),
        twice,
        draw(st.integers(0, 2**32)),
    )


def program(case):
    wide = f"i{case.result_bits}"
    operands = [(side.axes, f"i{side.bits}") for side in case.sides] + [(case.result_axes, wide)]
    dims = ", ".join(f"d{loop}" for loop in range(len(case.sizes)))
    kinds, maps = [], []
    for axes, element in operands:
        shape = "".join("?x" if case.dynamic else f"{size}x" for size in case.shape(axes))
        kinds.append(f"{case.container}<{shape}{element}>")
        subscripts = ", ".join(" + ".join(f"d{loop} * {step}" for loop, step in terms) for terms in axes)
        maps.append(f"affine_map<({dims}) -> ({subscripts})>")
    iterators = ", ".join(
        '"parallel"' if loop in case.result_loops else '"reduction"' for loop in range(len(case.sizes))
    )

    inputs = [("%a", kinds[0], "%x"), ("%a" if case.twice else "%b", kinds[1], "%y")]
    if case.twice == "element":
        del inputs[1], maps[1]
    values, types, elements = zip(*inputs, strict=True)
    arguments = ", ".join(f"{element}: i{side.bits}" for element, side in zip(elements, case.sides, strict=False))

    body = []
    for name, element, side in zip("xy", (elements[0], elements[-1]), case.sides, strict=True):
        cast = "trunci" if side.bits > case.result_bits else "extui" if side.unsigned else "extsi"
        cast = "bitcast" if side.bits == case.result_bits else cast
        zero_point = np.array(side.zero_point).astype(f"i{case.result_bits // 8}")
        body += [
            f"%{name}_wide = arith.{cast} {element} : i{side.bits} to {wide}",
            f"%{name}_zero = arith.constant {zero_point} : {wide}",
            f"%{name}_term = arith.subi %{name}_wide, %{name}_zero : {wide}",
        ]
    result = f" -> {kinds[2]}" if case.container == "tensor" else ""
    newline = "\n"
    attributes = f"{{indexing_maps = [{', '.join(maps)}], iterator_types = [{iterators}]}}"
    return f"""
        func.func @f(%a: {kinds[0]}, %b: {kinds[1]}, %c: {kinds[2]}){result} {{
          {"%r = " if result else ""}linalg.generic {attributes}
              ins({", ".join(values)} : {", ".join(types)}) outs(%c : {kinds[2]}) {{
          ^bb0({arguments}, %sum: {wide}):
            {newline.join(body)}
            %product = arith.muli %x_term, %y_term : {wide}
            %next = arith.addi {"%product, %sum" if case.commuted else "%sum, %product"} : {wide}
            linalg.yield %next : {wide}
          }}{result}
          return {f"%r : {kinds[2]}" if result else ""}
        }}"""


def expected(case, a, b, c):
    operands = []
    for side, array in zip(case.sides, (a, a if case.twice else b), strict=True):
        values = array.view(f"{'u' if side.unsigned else 'i'}{side.bits // 8}").astype(np.int64) - side.zero_point
        axes = zip(side.axes, values.strides, strict=True)
        terms = [(loop, step * stride) for axis, stride in axes for loop, step in axis]
        windows = as_strided(values, [case.sizes[loop] for loop, _ in terms], [stride for _, stride in terms])
        operands += [windows, [loop for loop, _ in terms]]
    operands += [np.ones(c.shape, np.int64), case.result_loops]
    return np.asarray(c + np.einsum(*operands, case.result_loops)).astype(c.dtype)


def assert_equals_einsum(target, case):
    rng = np.random.default_rng(case.seed)
    a, b = (integers(rng, case.shape(side.axes), f"i{side.bits // 8}") for side in case.sides)
    c = np.asarray(integers(rng, case.shape(case.result_axes), f"i{case.result_bits // 8}"))
    want = expected(case, a, b, c)

    result = systolab.compile(program(case), target, backend="model").run([a, b, c])

    np.testing.assert_array_equal(result.outputs["out0" if case.container == "tensor" else "arg2"], want, strict=True)
    assert result.report.macs.accelerator == result.report.macs.total == math.prod(case.sizes)


@pytest.mark.parametrize("target", ["tile", "npu"])
@settings(max_examples=EXAMPLES)
@given(case=cases())
def test_contraction_equals_einsum_and_reaches_the_array(target, case):
    assert_equals_einsum(target, case)


@pytest.mark.parametrize("target", ["tile", "npu"])
@pytest.mark.parametrize(
    ("lhs", "rhs", "result", "twice"),
    [
        pytest.param([0, 2], [2], [0, 1], None, id="an axis that neither factor has"),
        pytest.param([0], [0, 2], [0, 1], None, id="a sum that only one factor has"),
        pytest.param([0, 2], [1, 2], [0, 1], "operand", id="a Gram matrix"),
        pytest.param([0, 2], [0, 2], [1, 0], "element", id="a sum of squares"),
    ],
)
def test_rare_maps(target, lhs, rhs, result, twice, rng):
    sides = [Side([[(loop, 1)] for loop in loops], 8, False, 0) for loops in (lhs, rhs)]
    assert_equals_einsum(
        target, Case([9, 9, 20], sides, result, 32, "tensor", False, False, twice, rng.integers(2**32))
    )
