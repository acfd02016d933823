"""`stablehlo.scatter` and `stablehlo.sort`, held against NumPy."""

import numpy as np
import pytest

import systolab
from systolab.errors import InputError
from tests.compiler.frontends.harness import check, function


def scatter(target, indices, updates, axes, combine="add", element=None):
    shape, _, narrow = target.rpartition("x")
    one, result = f"t<{element or narrow}>", f"t<{shape}x{element or narrow}>"
    return function(
        f"(%a: t<{target}>, %i: t<{indices}>, %u: t<{updates}>) -> {result}",
        f"""%r = "stablehlo.scatter"(%a, %i, %u) ({{
        ^bb0(%old: {one}, %update: {one}):
          %new = stablehlo.{combine} %old, %update : {one}
          stablehlo.return %new : {one}
        }}) {{scatter_dimension_numbers = #stablehlo.scatter<{axes}>}}
          : (t<{target}>, t<{indices}>, t<{updates}>) -> {result}
        return %r : {result}""",
    )


def scattered(target, index, updates, combine=np.add):
    """`ufunc.at`, without the updates whose index is out of bounds."""
    *index, updates = np.broadcast_arrays(*index, updates)
    inside = np.all([(at >= 0) & (at < size) for at, size in zip(index, target.shape, strict=True)], 0)
    result = target.copy()
    combine.at(result, tuple(at[inside] for at in index), updates[inside])
    return result


ROWS = "update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1"
SCATTERS = {
    "rows of floats, summed in order": (
        scatter("5x3xf32", "20x1xi32", "20x3xf32", ROWS),
        lambda a, i, u: scattered(a, (i, np.arange(3)), u),
    ),
    "dynamic, without an axis for the index vector": (
        scatter("?x?xi32", "?xi8", "?x?xi32", ROWS, "subtract"),
        lambda a, i, u: scattered(a, (i[:, None], np.arange(5)), u, np.subtract),
    ),
    "unsigned, into wider results": (
        scatter("250x3xui8", "20x1xui8", "20x3xui8", ROWS, "maximum", "ui16"),
        lambda a, i, u: scattered(a.astype(np.uint16), (i, np.arange(3)), u, np.maximum),
    ),
    "windows that hang over the edge": (
        scatter(
            "5x6xi32",
            "2x9xi64",
            "2x9x3xi32",
            "update_window_dims = [0, 2], scatter_dims_to_operand_dims = [1, 0], index_vector_dim = 0",
        ),
        lambda a, i, u: scattered(a, (i[1, :, None] + np.arange(2)[:, None, None], i[0, :, None] + np.arange(3)), u),
    ),
    "batches": (
        scatter(
            "5x3xi32",
            "7x1x3xi32",
            "7x3xi32",
            "inserted_window_dims = [0], input_batching_dims = [1], scatter_indices_batching_dims = [2],"
            " scatter_dims_to_operand_dims = [0], index_vector_dim = 1",
        ),
        lambda a, i, u: scattered(a, (i[:, 0], np.arange(3)), u),
    ),
}


@pytest.mark.parametrize("case", SCATTERS)
def test_scatter_agrees_with_numpy(case, rng):
    source, reference = SCATTERS[case]
    program = systolab.compile(source, "npu", backend="model")
    ports = program.signature.inputs
    a, i, u = (rng.uniform(0, 256, [size or 5 for size in port.shape]) for port in ports)
    i = i if ports[1].dtype.kind == "u" else np.floor(i / 32) - 2
    inputs = [array.astype(port.dtype) for array, port in zip((a, i, u), ports, strict=True)]
    result = program.run(inputs)
    np.testing.assert_array_equal(result.outputs["out0"], reference(*inputs), strict=True)
    assert {(op.name, op.placement) for op in result.report.ops} == {("stablehlo.scatter", "host")}


def test_scatter_checks_dynamic_sizes():
    program = systolab.compile(scatter("?x?xi32", "?xi8", "?x?xi32", ROWS), backend="cpu")
    with pytest.raises(InputError, match=r"<string>:2:6: .*the shape of its indices does not suit its updates"):
        program.run([np.zeros((5, 5), np.int32), np.zeros(2, np.int8), np.zeros((3, 5), np.int32)])


def sort(shape, key, axis, comparison):
    """Sorts keys, and `i32` values along with them."""
    keys, values = f"t<{shape}x{key}>", f"t<{shape}xi32>"
    return function(
        f"(%k: {keys}, %v: {values}) -> ({keys}, {values})",
        f"""%r:2 = "stablehlo.sort"(%k, %v) ({{
        ^bb0(%a: t<{key}>, %b: t<{key}>, %c: t<i32>, %d: t<i32>):
          %before = stablehlo.compare {comparison} : (t<{key}>, t<{key}>) -> t<i1>
          stablehlo.return %before : t<i1>
        }}) {{dimension = {axis} : i64, is_stable = true}} : ({keys}, {values}) -> ({keys}, {values})
        return %r#0, %r#1 : {keys}, {values}""",
    )


def by_key(keys, values, axis, sign=1):
    order = np.argsort(sign * keys.astype(np.float64), axis, kind="stable")
    return np.take_along_axis(keys, order, axis), np.take_along_axis(values, order, axis)


@pytest.mark.parametrize(
    ("shape", "key", "axis", "comparison"),
    [
        ("1000", "ui8", 0, "LT, %a, %b, UNSIGNED"),
        ("3x37x2", "f32", 1, "GT, %a, %b, TOTALORDER"),
        ("4x1", "i8", -1, "LT, %a, %b"),
    ],
)
def test_sort_is_stable_and_agrees_with_numpy(shape, key, axis, comparison, rng):
    sign = -1 if comparison.startswith("GT") else 1
    check(sort(shape, key, axis, comparison), lambda k, v: by_key(k, v, axis, sign), rng)


def test_sort_takes_any_length_and_checks_it(rng):
    program = systolab.compile(sort("?x?", "i8", -1, "LT, %a, %b"), "npu", backend="model")
    for length in (0, 1, 2, 16, 17, 300):
        keys, values = rng.integers(-9, 9, (2, length), np.int8), rng.integers(0, 999, (2, length), np.int32)
        result = program.run([keys, values])
        np.testing.assert_equal(tuple(result.outputs.values()), by_key(keys, values, -1))
    assert {(op.name, op.placement) for op in result.report.ops} == {("stablehlo.sort", "host")}
    with pytest.raises(InputError, match=r"<string>:2:8: .*its operands differ in shape"):
        program.run([keys, values[:, 1:]])
