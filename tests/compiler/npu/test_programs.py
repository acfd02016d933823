"""Whole programs on the model: what the host is left with, and what the report says of it."""

import re

import numpy as np
import pytest

import systolab
from benchmarks.workloads import Convolution, Matmul, operands, random_workload
from systolab import InputError
from tests.compiler.npu.test_layers import smallest
from tests.programs import function, integers, matmul, matmul_inputs, matmul_result, tensor


def run(source, inputs, **options):
    result = systolab.compile(source, "npu", backend="model", **options).run(inputs)
    return result.outputs["out0"], [op.name for op in result.report.ops if op.placement == "host"]


def check(workload, rng, **options):
    inputs = operands(workload, rng)
    result, on_host = run(workload.source(), inputs, **options)
    np.testing.assert_array_equal(result, workload.expected(*inputs), str(workload), strict=True)
    assert on_host == [], workload


@pytest.mark.parametrize("settings", [{}, smallest(2, 512), smallest(16, 128)], ids=["default", "2", "16"])
def test_run_time_operands_and_a_zero_fill_need_no_host(settings, rng):
    for _ in range(4):
        check(random_workload(rng, 200), rng, settings=settings)


@pytest.mark.parametrize(
    "workload",
    [
        Matmul(70_000, 2, 3),
        Matmul(2, 70_000, 3),
        Matmul(2, 3, 70_000),
        Convolution(3, 70_000, 1, 2, padding=1),
        Convolution(40, 40, 20, 5, kernel=37),
        Convolution(5, 16, 9, 4, dilation=2),
    ],
    ids=str,
)
def test_sizes_beyond_one_command(workload, rng):
    check(workload, rng)


def test_one_program_takes_every_dynamic_size(rng):
    program = systolab.compile(matmul("?", "?", "?"), "npu", backend="model")
    for shape in [(1, 1, 1), (300, 700, 130), (5, 0, 40), (0, 3, 4), (3, 4, 0)]:
        inputs = matmul_inputs(rng, *shape)
        np.testing.assert_array_equal(program(*inputs), matmul_result(*inputs), strict=True)
        assert [op.placement for op in program.report.ops] == ["accelerator"]


def test_a_convolution_with_nothing_static_needs_no_host(rng):
    conv = Convolution(9, 11, 20, 18)
    source = re.sub(r"\d+x", "?x", conv.source().split("%zero")[0].replace("%b:", "%init: tensor<1x1x1x1xi32>, %b:"))
    kind = tensor("????", "i8")
    source += f"%c = linalg.conv_2d_nhwc_hwcf ins(%a, %b : {kind}, {kind}) outs(%init : tensor<?x?x?x?xi32>)"
    source += " -> tensor<?x?x?x?xi32>\n return %c : tensor<?x?x?x?xi32>\n}"
    (image, weights), init = operands(conv, rng), integers(rng, conv.result_shape, np.int32)
    result, on_host = run(source, [image, init, weights])
    np.testing.assert_array_equal(result, init + conv.expected(image, weights))
    assert on_host == []


@pytest.mark.parametrize(("lhs", "rhs"), [("km", "kn"), ("mk", "nk"), ("km", "nk"), ("mbk", "nbk"), ("bkm", "kn")])
def test_transposed_operands_need_no_host(lhs, rhs, rng):
    sizes, result = {"b": 3, "m": 70, "k": 90, "n": 50}, "bmn" if "b" in lhs else "mn"
    arrays = [
        integers(rng, [sizes[loop] for loop in loops], kind)
        for loops, kind in zip((lhs, rhs, result), ("i1", "i1", "i4"), strict=True)
    ]
    a, b, c = (tensor(array.shape, f"i{8 * array.itemsize}") for array in arrays)
    maps = ", ".join(f"affine_map<({', '.join(result)}, k) -> ({', '.join(loops)})>" for loops in (lhs, rhs, result))
    body = f"%r = linalg.contract indexing_maps = [{maps}] ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}"
    got, on_host = run(function({"a": a, "b": b, "c": c}, c, body), arrays)
    np.testing.assert_array_equal(got, arrays[2] + np.einsum(f"{lhs},{rhs}->{result}", *arrays[:2], dtype=np.int32))
    assert on_host == []


def test_code_does_not_grow_with_the_matrices():
    def lines(size):
        source = Matmul(size, size, size).source()
        stages = systolab.compile(source, "npu", backend="model", settings={"recorded_commands": 0}).stages
        return len(stages["06_systolic_call.mlir"].splitlines())

    assert lines(8192) < 1.5 * lines(512) < 200


def test_an_estimate_that_is_too_low_hides_no_better_schedule():
    source = Convolution(112, 112, 64, None, padding=1).source()
    settings = {"scratchpad_kib": 16, "accumulator_kib": 16, "bus_bits": 64, "depthwise_unit": False}
    report = systolab.estimate(source, "npu", settings=settings)
    assert report.predicted_cycles < 1.03 * report.predicted_counters["busy"]


def test_a_schedule_can_be_overridden(rng):
    source, inputs = matmul(100, 90, 80), matmul_inputs(rng, 100, 90, 80)
    (chosen,) = systolab.compile(source, "npu", backend="model").run(inputs).report.ops
    schedules = {chosen.location: " m=3, n=1000,k=7 ,order=nm"}
    result = systolab.compile(source, "npu", backend="model", schedules=schedules).run(inputs)
    np.testing.assert_array_equal(result.outputs["out0"], matmul_result(*inputs))
    assert result.report.ops[0]["schedule"] == "m=3,n=80,k=7,order=nm"
    assert result.report.ops[0]["predicted_cycles_alone"] > 2 * chosen["predicted_cycles_alone"]


@pytest.mark.parametrize(
    ("location", "text", "message"),
    [
        ("nowhere", "m=1", "no operation at 'nowhere' takes a schedule.*: <string>:2:8"),
        (None, "m=500,n=500", "a tile needs 16,128 vectors of the accumulators, which hold 1,024"),
        (None, "m=1,n=500,k=500", "a tile needs 250,000 bytes of the weights, which hold 65,536"),
        (None, "ky=2", "'ky=2' must set one of m, n, k, order"),
        (None, "m=2,m=3", "each at most once"),
        (None, "", "'' must set one of"),
        (None, "m=0", "m must be a positive integer, not '0'"),
        (None, "order=km", "order must be mn or nm, not 'km'"),
        (None, {"m": 64}, "must be a text such as"),
    ],
)
def test_a_bad_schedule_is_refused(location, text, message):
    with pytest.raises(InputError, match=message):
        systolab.compile(matmul(500, 500, 500), "npu", backend="model", schedules={location or "<string>:2:8": text})


SQUARE, SUMS = "tensor<20x20xi8>", "tensor<20x20xi32>"


def product(name, a, b, c):
    return f"%{name} = linalg.matmul ins(%{a}, %{b} : {SQUARE}, {SQUARE}) outs(%{c} : {SUMS}) -> {SUMS}\n"


def test_sums_stay_in_dma_memory_from_one_product_to_the_next(rng):
    a, b, c = inputs = matmul_inputs(rng, 20, 20, 20)
    body = product("first", "a", "b", "c") + product("r", "b", "a", "first")
    result, on_host = run(function({"a": SQUARE, "b": SQUARE, "c": SUMS}, SUMS, body), inputs)
    np.testing.assert_array_equal(result, matmul_result(b, a, matmul_result(a, b, c)))
    assert on_host == []


@pytest.mark.parametrize(
    ("settings", "listed"),
    [
        ({}, ["arith.trunci"]),
        ({"recorded_commands": 0}, ["copy from DMA memory", "arith.trunci", "copy to DMA memory"]),
    ],
)
def test_copies_around_the_hosts_work_are_listed_where_there_are_any(settings, listed, rng):
    a, b, c = inputs = matmul_inputs(rng, 20, 20, 20)
    body = product("first", "a", "b", "c") + f"%low = arith.trunci %first : {SUMS} to {SQUARE}\n"
    body += product("r", "low", "b", "c")
    result, on_host = run(function({"a": SQUARE, "b": SQUARE, "c": SUMS}, SUMS, body), inputs, settings=settings)
    np.testing.assert_array_equal(result, matmul_result(matmul_result(a, b, c).astype(np.int8), b, c))
    assert on_host == listed


@pytest.mark.parametrize("count", [0, 3])
def test_products_in_a_loop_and_a_branch(count, rng):
    a, b, c = inputs = matmul_inputs(rng, 20, 20, 20)
    body = f"""
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %r = scf.for %i = %zero to %count step %one iter_args(%sum = %c) -> {SUMS} {{
        %is_second = arith.cmpi eq, %i, %one : index
        %next = scf.if %is_second -> {SUMS} {{
          {product("swapped", "b", "a", "sum")} scf.yield %swapped : {SUMS}
        }} else {{
          {product("plain", "a", "b", "sum")} scf.yield %plain : {SUMS}
        }}
        scf.yield %next : {SUMS}
      }}"""
    source = function({"a": SQUARE, "b": SQUARE, "c": SUMS, "count": "index"}, SUMS, body)
    for i in range(count):
        c = matmul_result(b, a, c) if i == 1 else matmul_result(a, b, c)
    np.testing.assert_array_equal(run(source, [*inputs, np.int64(count)])[0], c)


def test_a_memref_that_changes_between_two_products_is_copied_again(rng):
    a, b, c = inputs = matmul_inputs(rng, 20, 20, 20)
    square, sums = (kind.replace("tensor", "memref") for kind in (SQUARE, SUMS))
    multiply = f"linalg.matmul ins(%a, %b : {square}, {square}) outs(%c : {sums})"
    source = f"""func.func @f(%a: {square}, %b: {square}, %c: {sums}) {{
      {multiply}
      memref.copy %b, %a : {square} to {square}
      {multiply}
      return
    }}"""
    result = systolab.compile(source, "npu", backend="model").run(inputs)
    np.testing.assert_array_equal(result.outputs["arg2"], matmul_result(b, b, matmul_result(a, b, c)))
