"""Commands that are recorded at compile time, and buffers that are used where they lie."""

import json
import re

import numpy as np
import pytest

import systolab
from benchmarks.workloads import Matmul, operands
from systolab import InputError
from systolab.compiler.npu.streams.arena import Life, lay_out
from tests.compiler.npu.test_layers import smallest
from tests.programs import integers

N = 12
BYTES, SUMS = f"{N}x{N}xi8", f"{N}x{N}xi32"
SMALL = smallest(2, 32)
PLANNED = "05_systolic_memref.mlir"


def product(a, b, c=0):
    return (a.astype(np.int64) @ b + c).astype(np.int32)


def matmul(result, a, b, c="%zero", kind="tensor"):
    text = f"linalg.matmul ins({a}, {b} : {kind}<{BYTES}>, {kind}<{BYTES}>) outs({c} : {kind}<{SUMS}>)"
    return f"{result} = {text} -> tensor<{SUMS}>" if kind == "tensor" else text


def elementwise(result, operation, source, destination, kind="tensor"):
    """`operation` makes `%r` from `%x`. `source` and `destination` are each a value and its shape."""
    (value, given), (out, made) = source, destination
    text = f"""linalg.generic {{indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
        iterator_types = ["parallel", "parallel"]}} ins({value} : {kind}<{given}>) outs({out} : {kind}<{made}>) {{
      ^bb0(%x: {given.split("x")[-1]}, %y: {made.split("x")[-1]}):
        {operation}
        linalg.yield %r : {made.split("x")[-1]}
    }}"""
    return f"{result} = {text} -> tensor<{made}>" if kind == "tensor" else text


MIX = "%t = arith.trunci %x : i32 to i8\n %r = arith.xori %t, %y : i8"


def random_graph(rng, steps):
    """Products and the host's work on them, each on any earlier values. The host's work may be done in place."""
    small = {f"%a{i}": integers(rng, (N, N), np.int8) for i in range(2)}
    wide = {"%c": integers(rng, (N, N), np.int32)}
    inputs = [*small.values(), *wide.values()]
    small["%w"] = integers(rng, (N, N), np.int8)
    lines = [
        f"%zero = arith.constant dense<0> : tensor<{SUMS}>",
        f"%w = arith.constant dense<{small['%w'].tolist()}> : tensor<{BYTES}>",
    ]
    for step in range(steps):
        name, (a, b), c = f"%v{step}", rng.choice(list(small), 2), rng.choice(list(wide))
        match rng.integers(5) if step else 0:
            case 0 | 1:
                lines.append(matmul(name, a, b))
                wide[name] = product(small[a], small[b])
            case 2:
                lines.append(matmul(name, a, b, c))
                wide[name] = product(small[a], small[b], wide[c])
            case 3:
                lines.append(elementwise(name, MIX, (c, SUMS), (a, BYTES)))
                small[name] = wide[c].T.astype(np.int8) ^ small[a]
            case _:
                widen = "%t = arith.extsi %x : i8 to i32\n %r = arith.xori %t, %y : i32"
                lines.append(elementwise(name, widen, (a, BYTES), (c, SUMS)))
                wide[name] = small[a].T ^ wide[c]
    values = small | wide
    results = ["%v0", *(name for name in values if name.startswith("%v") and rng.random() < 0.4), f"%v{steps - 1}"]
    types = ", ".join(f"tensor<{BYTES if name in small else SUMS}>" for name in results)
    head = f"func.func @main(%a0: tensor<{BYTES}>, %a1: tensor<{BYTES}>, %c: tensor<{SUMS}>) -> ({types}) {{"
    source = "\n".join([head, *lines, f"return {', '.join(results)} : {types}", "}"])
    return source, inputs, [values[name] for name in results]


def random_updates(rng, steps):
    """The same on memrefs, each of which may be read and written many times."""
    small = {f"%a{i}": integers(rng, (N, N), np.int8) for i in range(2)}
    wide = {f"%c{i}": integers(rng, (N, N), np.int32) for i in range(3)}
    inputs, lines = [*small.values(), *wide.values()], []
    for step in range(steps):
        (a, b), c = rng.choice(list(small), 2), rng.choice(list(wide))
        if step and rng.random() < 0.4:
            lines.append(elementwise(None, MIX, (c, SUMS), (a, BYTES), "memref"))
            small[a] = wide[c].T.astype(np.int8) ^ small[a]
        else:
            lines.append(matmul(None, a, b, c, "memref"))
            wide[c] = product(small[a], small[b], wide[c])
    arguments = ", ".join(f"{name}: memref<{BYTES if name in small else SUMS}>" for name in small | wide)
    return "\n".join([f"func.func @main({arguments}) {{", *lines, "return }"]), inputs, [*(small | wide).values()]


def check(case, backend="model", **settings):
    source, inputs, expected = case
    result = systolab.compile(source, "npu", backend=backend, settings=SMALL | settings).run(inputs)
    for got, wanted in zip(result.outputs.values(), expected, strict=True):
        np.testing.assert_array_equal(got, wanted, source, strict=True)
    return result.report


@pytest.mark.parametrize("make", [random_graph, random_updates])
@pytest.mark.parametrize("count", [2, pytest.param(25, marks=pytest.mark.slow)])
def test_the_host_and_the_npu_share_buffers_in_any_order(make, count, rng):
    for _ in range(count):
        report = check(make(rng, 14))
        assert report.memory_bytes["commands"] > 0
        assert {op.macs for op in report.ops if op.accelerator} == {N**3}


def test_a_stream_counts_what_the_driver_counts_on_every_backend(rng):
    case = random_graph(rng, 8)
    driven = check(case, "verilator", recorded_commands=0)
    recorded, copied = check(case, "verilator"), check(case, "cocotb")
    assert (recorded.cycles, recorded.counters) == (copied.cycles, copied.counters)
    assert recorded.macs == driven.macs
    for counter in ("busy", "bytes_read", "bytes_written"):
        assert recorded.counters[counter] == driven.counters[counter]
    assert recorded.cycles <= 1.01 * driven.cycles
    assert systolab.estimate(case[0], "npu", settings=SMALL).predicted_cycles == pytest.approx(
        recorded.cycles, rel=0.03, abs=200
    )


def test_a_product_is_neither_copied_nor_allocated(rng):
    workload = Matmul(40, 30, 20)
    program = systolab.compile(workload.source(), "npu", backend="model")
    report = program.run(operands(workload, rng), check=True).report
    assert not re.search(r"memref\.(alloc|copy)|npu_load|systolab_account", program.stages["06_systolic_call.mlir"])
    assert 0 < report.memory_bytes["commands"] - report.counters["command_bytes"] <= 128
    assert report.memory_bytes["weights"] == 0 < report.memory_bytes["code"]


def test_the_host_works_on_one_result_while_the_npu_makes_the_next(rng):
    a, b = inputs = [integers(rng, (N, N), np.int8) for _ in range(2)]
    source = f"""func.func @main(%a: tensor<{BYTES}>, %b: tensor<{BYTES}>) -> (tensor<{BYTES}>, tensor<{SUMS}>) {{
      %zero = arith.constant dense<0> : tensor<{SUMS}>
      {matmul("%first", "%a", "%b")}
      {elementwise("%mixed", MIX, ("%first", SUMS), ("%a", BYTES))}
      {matmul("%second", "%b", "%a")}
      return %mixed, %second : tensor<{BYTES}>, tensor<{SUMS}>
    }}"""
    check((source, inputs, [product(a, b).T.astype(np.int8) ^ a, product(b, a)]), "verilator", memory_latency=2000)
    planned = systolab.compile(source, "npu", backend="model").stages[PLANNED]
    steps = re.findall(r'stream_(submit|wait)"\(\) {part = (\d)|(linalg.generic)', planned)
    assert ["".join(step) for step in steps] == ["submit1", "wait0", "linalg.generic", "wait1"]


def test_a_function_past_the_limit_calls_the_driver_and_says_why(rng):
    workload = Matmul(40, 30, 20)
    program = systolab.compile(workload.source(), "npu", backend="model", settings={"recorded_commands": 3})
    report = program.run(operands(workload, rng), check=True).report
    assert report.memory_bytes["commands"] == 0
    assert "recorded_commands is 3" in report.ops[0]["not_recorded"]


@pytest.mark.parametrize("backend", ["model", "verilator"])
def test_the_driver_works_before_and_after_a_stream(backend, rng):
    a, b = (integers(rng, (N, N), np.int8) for _ in range(2))
    tall, sums = integers(rng, (5, N), np.int8), integers(rng, (5, N), np.int32)
    rows, wide = f"tensor<?x{N}xi8>", f"tensor<?x{N}xi32>"
    source = f"""func.func private @square(%a: tensor<{BYTES}>, %b: tensor<{BYTES}>) -> tensor<{BYTES}>
        attributes {{no_inline}} {{
      %zero = arith.constant dense<0> : tensor<{SUMS}>
      {matmul("%p", "%a", "%b")}
      {elementwise("%mixed", MIX, ("%p", SUMS), ("%a", BYTES))}
      return %mixed : tensor<{BYTES}>
    }}
    func.func @main(%a: tensor<{BYTES}>, %b: tensor<{BYTES}>, %tall: {rows}, %sums: {wide}) -> {wide} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %last:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%w = %a, %s = %sums) -> (tensor<{BYTES}>, {wide}) {{
        %t = linalg.matmul ins(%tall, %w : {rows}, tensor<{BYTES}>) outs(%s : {wide}) -> {wide}
        %next = func.call @square(%w, %b) : (tensor<{BYTES}>, tensor<{BYTES}>) -> tensor<{BYTES}>
        scf.yield %next, %t : tensor<{BYTES}>, {wide}
      }}
      return %last#1 : {wide}
    }}"""
    weights, expected = a, sums
    for _ in range(3):
        expected, weights = product(tall, weights, expected), product(weights, b).T.astype(np.int8) ^ weights
    report = check((source, [a, b, tall, sums], [expected]), backend)
    assert report.memory_bytes["commands"] > 0
    assert report.macs.accelerator == 3 * (N + 5) * N * N


OVERLAPPING = """
#include <stdio.h>
#include <string.h>
#include "program.h"
enum { N = 64, BYTES = N * N };
static int32_t pool[4 * BYTES], before[4 * BYTES];

int main(void) {
  int8_t *a = (int8_t *)(pool + BYTES), *b = (int8_t *)(pool + 3 * BYTES);
  /* The result begins this many words from A: apart, touching, sharing one word, and covering it. */
  const int shifts[] = {-BYTES, 1 - BYTES, -BYTES / 2, 0, BYTES / 4 - 1, BYTES / 4};
  for (int test = 0; test < 6; test++) {
    for (unsigned i = 0; i < 4 * BYTES; i++) before[i] = pool[i] = (int32_t)((i + test) * 2654435761u);
    int32_t *c = pool + BYTES + shifts[test];
    program_arg0 left = {a, a, 0, {N, N}, {N, 1}};
    program_arg1 right = {b, b, 0, {N, N}, {N, 1}};
    program_out0 result = {c, c, 0, {N, N}, {N, 1}};
    _mlir_ciface_ENTRY_entry(&left, &right, &result);
    int wrong = 0;
    for (int i = 0; i < BYTES; i++) {
      int32_t sum = 0;
      for (int k = 0; k < N; k++) sum += ((int8_t *)(before + BYTES))[i / N * N + k] * b[k * N + i % N];
      wrong += c[i] != sum;
    }
    printf("%d ", wrong);
  }
}
"""


def test_a_result_may_overlap_an_input(tmp_path):
    source = Matmul(64, 64, 64).source()
    (tmp_path / "main.c").write_text(OVERLAPPING.replace("ENTRY", re.search(r"@(\w+)", source)[1]))
    program = systolab.compile(source, "npu", backend="model", settings=SMALL, driver=tmp_path / "main.c")
    assert program.run().stdout.split() == ["0"] * 6


def test_a_folder_of_another_encoding_is_encoded_again(tmp_path, rng):
    source, inputs, expected = random_graph(rng, 5)
    systolab.compile(source, "npu", backend="cpu", settings=SMALL).save(tmp_path)
    manifest = json.loads((tmp_path / "program.json").read_text())
    assert list(manifest["encodings"]) == ["program.o"]
    (tmp_path / "program.json").write_text(json.dumps(manifest | {"encodings": {"program.o": "another"}}))
    (tmp_path / "program.o").write_bytes(b"commands that this npu would misread")

    result = systolab.load(tmp_path, backend="model").run(inputs)
    for got, wanted in zip(result.outputs.values(), expected, strict=True):
        np.testing.assert_array_equal(got, wanted)
    assert result.report.macs.accelerator > 0
    (tmp_path / "program.o.mlir").write_text("damaged")
    with pytest.raises(InputError, match=r"program.o.mlir: error: .* compile the program from its source"):
        systolab.load(tmp_path, backend="model")


def test_the_arena_reuses_a_buffer_once_it_is_safe():
    first = Life(100, first=0, last=2, idle=6, is_filled_by_host=False)
    by_npu, by_host = (Life(50, 4, 5, 6, is_filled_by_host) for is_filled_by_host in (False, True))
    assert lay_out([first, by_npu], 64) == ([0, 0], 128)
    assert lay_out([first, by_host], 64) == ([0, 128], 192)
    assert lay_out([first, by_host._replace(first=7, last=8, idle=8)], 64) == ([0, 0], 128)
