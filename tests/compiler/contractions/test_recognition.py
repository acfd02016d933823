"""What is a contraction and what only looks like one: the values are NumPy's either way, and the report says which."""

import numpy as np
import pytest

import systolab
from tests.programs import function, integers, matmul

M, K, N = 5, 11, 9
A, B, C = f"tensor<{M}x{K}xi8>", f"tensor<{K}x{N}xi8>", f"tensor<{M}x{N}xi32>"
MAPS = "affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>"
SIGNED = "%p = arith.extsi %x : i8 to i32\n %q = arith.extsi %y : i8 to i32\n"
SUM = "%m = arith.muli %p, %q : i32\n %s = arith.addi %sum, %m : i32"


def generic(body):
    return function(
        {"a": A, "b": B, "c": C},
        C,
        f"""%r = linalg.generic {{indexing_maps = [{MAPS}], iterator_types = ["parallel", "parallel", "reduction"]}}
              ins(%a, %b : {A}, {B}) outs(%c : {C}) {{
            ^bb0(%x: i8, %y: i8, %sum: i32):
              {body}
              linalg.yield %s : i32
            }} -> {C}""",
    )


def widened(prepare):
    """An i32 matmul of `%wa`, which `prepare` makes from the bytes `%a`."""
    wide_a, wide_b = A.replace("i8", "i32"), B.replace("i8", "i32")
    body = f"""{prepare.replace("WIDE", wide_a)}
        %wb = arith.extsi %b : {B} to {wide_b}
        %r = linalg.matmul ins(%wa, %wb : {wide_a}, {wide_b}) outs(%c : {C}) -> {C}"""
    return function({"a": A, "b": B, "c": C}, C, body)


def products(a, b):
    return a[:, :, None] * b[None]


CASES = {
    "sign, then zero extension": (
        generic(
            f"%h = arith.extsi %x : i8 to i16\n %p = arith.extui %h : i16 to i32\n"
            f" %q = arith.extsi %y : i8 to i32\n {SUM}"
        ),
        lambda a, b, c: c + (a % 2**16) @ b,
        None,
    ),
    "a product that fits 16 bits": (
        generic("""%p = arith.extsi %x : i8 to i16\n %q = arith.extui %y : i8 to i16\n %h = arith.muli %p, %q : i16
                   %m = arith.extsi %h : i16 to i32\n %s = arith.addi %m, %sum : i32"""),
        lambda a, b, c: c + a @ (b % 256),
        None,
    ),
    "a zero point that wraps in a byte": (
        generic(f"""%z = arith.constant 100 : i8\n %d = arith.subi %x, %z : i8\n %p = arith.extsi %d : i8 to i32
                    %q = arith.extsi %y : i8 to i32\n {SUM}"""),
        lambda a, b, c: c + (a - 100).astype(np.int8) @ b,
        None,
    ),
    "an added offset": (
        generic(f"""%z = arith.constant 7 : i32\n %w = arith.extsi %x : i8 to i32\n %p = arith.addi %w, %z : i32
                    %q = arith.extsi %y : i8 to i32\n {SUM}"""),
        lambda a, b, c: c + (a + 7) @ b,
        None,
    ),
    "a computed factor": (
        generic(
            f"%w = arith.extsi %x : i8 to i32\n %z = arith.constant 0 : i32\n %p = arith.maxsi %w, %z : i32\n"
            f" %q = arith.extsi %y : i8 to i32\n {SUM}"
        ),
        lambda a, b, c: c + np.maximum(a, 0) @ b,
        None,
    ),
    "widened without its sign": (
        widened(f"%wa = arith.extui %a : {A} to WIDE"),
        lambda a, b, c: c + (a % 256) @ b,
        None,
    ),
    "widened, less a zero point": (
        widened(
            f"%w = arith.extsi %a : {A} to WIDE\n %z = arith.constant dense<-100> : WIDE\n"
            f" %wa = arith.subi %w, %z : WIDE"
        ),
        lambda a, b, c: c + (a + 100) @ b,
        None,
    ),
    "widened, then scaled past 16 bits": (
        widened(
            f"%w = arith.extsi %a : {A} to WIDE\n %z = arith.constant dense<999> : WIDE\n"
            f" %wa = arith.muli %w, %z : WIDE"
        ),
        lambda a, b, c: c + (a * 999) @ b,
        "wider than 16 bits",
    ),
    "a product that wraps in a byte": (
        generic("%h = arith.muli %x, %y : i8\n %m = arith.extsi %h : i8 to i32\n %s = arith.addi %m, %sum : i32"),
        lambda a, b, c: c + products(a, b).astype(np.int8).sum(1),
        "wraps",
    ),
    "a signed product, zero-extended": (
        generic("""%p = arith.extsi %x : i8 to i16\n %q = arith.extsi %y : i8 to i16\n %h = arith.muli %p, %q : i16
                   %m = arith.extui %h : i16 to i32\n %s = arith.addi %m, %sum : i32"""),
        lambda a, b, c: c + (products(a, b) % 2**16).sum(1),
        "wraps",
    ),
    "a squared distance": (
        generic(
            f"{SIGNED} %d = arith.subi %p, %q : i32\n %m = arith.muli %d, %d : i32\n %s = arith.addi %sum, %m : i32"
        ),
        lambda a, b, c: c + ((a[:, :, None] - b[None]) ** 2).sum(1),
        "zero point",
    ),
    "a maximum of products": (
        generic(f"{SIGNED} %m = arith.muli %p, %q : i32\n %s = arith.maxsi %sum, %m : i32"),
        lambda a, b, c: np.maximum(c, products(a, b).max(1)),
        "not a contraction",
    ),
    "a product that forgets the sum": (
        generic(f"{SIGNED} %m = arith.muli %p, %q : i32\n %s = arith.addi %m, %p : i32"),
        lambda a, b, c: a[:, -1:] * (b[-1:] + 1),
        "not a contraction",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_values_and_placement(name, rng):
    source, oracle, host_reason = CASES[name]
    a, b, c = integers(rng, (M, K)), integers(rng, (K, N)), rng.integers(-999, 999, (M, N), np.int32)
    program = systolab.compile(source, backend="model")

    np.testing.assert_array_equal(program(a, b, c), oracle(*(x.astype(np.int64) for x in (a, b, c))).astype(np.int32))
    assert program.report.macs.accelerator == (0 if host_reason else M * K * N)
    if host_reason:
        assert host_reason in program.report.ops[-1].reason


@pytest.mark.parametrize("target", ["tile", "npu"])
def test_a_64_bit_sum_outgrows_the_arrays_32_bits(target):
    depth = 2**17 + 3
    a, b = np.full((1, depth), -128, np.int8), np.full((depth, 1), -128, np.int8)
    program = systolab.compile(matmul(1, depth, 1, result="i64"), target, backend="model")

    assert program(a, b, np.zeros((1, 1), np.int64)).item() == depth * 2**14 > 2**31
    assert program.report.macs.accelerator == depth


@pytest.mark.parametrize(("row", "offloaded"), [(8, True), (2, False)])
def test_a_result_in_its_operands_buffer(row, offloaded, rng):
    operand, result = (f"memref<8x8xi8, strided<[8, 1], offset: {8 * start}>>" for start in (0, row))
    source = f"""func.func @f(%m: memref<16x8xi8>) {{
      %a = memref.subview %m[0, 0] [8, 8] [1, 1] : memref<16x8xi8> to {operand}
      %c = memref.subview %m[{row}, 0] [8, 8] [1, 1] : memref<16x8xi8> to {result}
      linalg.matmul ins(%a, %a : {operand}, {operand}) outs(%c : {result})
      return
    }}"""
    buffer = integers(rng, (16, 8))
    want = buffer.astype(np.int64)
    for m, n, k in np.ndindex(8, 8, 8):
        want[row + m, n] = (want[row + m, n] + want[m, k] * want[k, n]) % 256
    program = systolab.compile(source, backend="model")

    np.testing.assert_array_equal(program(buffer), want.astype(np.int8))
    assert program.report.macs.accelerator == 512 * offloaded


@pytest.mark.parametrize("target", ["tile", "npu"])
def test_zero_points_that_only_the_run_knows(target, rng):
    body = f"%r = linalg.quantized_matmul ins(%a, %b, %za, %zb : {A}, {B}, i32, i32) outs(%c : {C}) -> {C}"
    program = systolab.compile(
        function({"a": A, "b": B, "za": "i32", "zb": "i32", "c": C}, C, body), target, backend="model"
    )
    a, b, c = integers(rng, (M, K)), integers(rng, (K, N)), integers(rng, (M, N), np.int32)

    for za, zb in [(0, 0), (-128, 5), (100_000, -3000)]:
        want = c + (a.astype(np.int64) - za) @ (b.astype(np.int64) - zb)
        np.testing.assert_array_equal(program(a, b, za, zb, c), want.astype(np.int32))
        assert program.report.macs.accelerator == M * K * N


@pytest.mark.parametrize("target", ["tile", "npu"])
def test_one_generic_with_two_contractions(target, rng):
    rhs, result = "affine_map<(m, n, k) -> (k, n)>", "affine_map<(m, n, k) -> (m, n)>"
    source = f"""func.func @f(%a: {A}, %b: {B}, %c: {C}) -> ({C}, {C}) {{
      %r:2 = linalg.generic {{indexing_maps = [affine_map<(m, n, k) -> (m, k)>, {rhs}, {result}, {result}],
          iterator_types = ["parallel", "parallel", "reduction"]}} ins(%a, %b : {A}, {B}) outs(%c, %c : {C}, {C}) {{
      ^bb0(%x: i8, %y: i8, %sum: i32, %other: i32):
        {SIGNED} {SUM}
        %u = arith.extui %y : i8 to i32
        %n = arith.muli %p, %u : i32
        %t = arith.addi %other, %n : i32
        linalg.yield %s, %t : i32, i32
      }} -> ({C}, {C})
      return %r#0, %r#1 : {C}, {C}
    }}"""
    a, b, c = (x.astype(np.int64) for x in (integers(rng, (M, K)), integers(rng, (K, N)), integers(rng, (M, N))))
    program = systolab.compile(source, target, backend="model")

    np.testing.assert_array_equal(program(a, b, c), [c + a @ b, c + a @ (b % 256)])
    assert program.report.macs.accelerator == 2 * M * K * N
