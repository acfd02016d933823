"""What LLVM 17 to 21 wrote. TOSA's older forms are in test_tosa.py."""

import numpy as np
import pytest

import systolab
from systolab.errors import InputError
from tests.compiler.frontends.harness import check, function, wide

MATMULS = {
    "matmul_transpose_a": ("9x4", "9x6", "4x6", lambda a, b: wide(a).T @ b),
    "matmul_transpose_b": ("4x9", "6x9", "4x6", lambda a, b: wide(a) @ b.T),
    "batch_matmul_transpose_a": ("2x9x4", "2x9x6", "2x4x6", lambda a, b: wide(a).mT @ b),
    "batch_matmul_transpose_b": ("2x4x9", "2x6x9", "2x4x6", lambda a, b: wide(a) @ b.mT),
    "matmul_unsigned": ("4x9", "9x6", "4x6", lambda a, b: wide(a.view(np.uint8)) @ b.view(np.uint8)),
    "matmul_transpose_b {cast = #linalg.type_fn<cast_unsigned>}": (
        *("4x9", "6x9", "4x6"),
        lambda a, b: wide(a.view(np.uint8)) @ b.view(np.uint8).T,
    ),
}

OTHERS = {
    "elemwise": (
        "(%a: t<?x3xi8>, %s: f32, %o: t<?x3xf32>) -> t<?x3xf32>",
        """%n = linalg.elemwise_unary {fun = #linalg.unary_fn<negf>, cast = #linalg.type_fn<cast_unsigned>}
          ins(%a : t<?x3xi8>) outs(%o : t<?x3xf32>) -> t<?x3xf32>
        %r = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%n, %s : t<?x3xf32>, f32)
          outs(%o : t<?x3xf32>) -> t<?x3xf32>""",
        lambda a, s, _: -a.view(np.uint8).astype(np.float32) * s,
    ),
    "map, maxf and a fill that casts": (
        "(%a: t<7xf32>) -> t<7xf32>",
        """%one = arith.constant 1 : i32
        %ones = linalg.fill ins(%one : i32) outs(%a : t<7xf32>) -> t<7xf32>
        %r = linalg.map ins(%a, %ones : t<7xf32>, t<7xf32>) outs(%a : t<7xf32>) (%x: f32, %y: f32) {
          %m = arith.maxf %x, %y : f32
          linalg.yield %m : f32
        }""",
        lambda a: np.maximum(a, 1),
    ),
    "expand_shape and pack": (
        "(%a: t<?xi32>, %b: t<6xi32>) -> t<?x1x5xi32>",
        """%e = tensor.empty() : t<3x2xi32>
        %p = tensor.pack %b inner_dims_pos = [0] inner_tiles = [2] into %e : t<6xi32> -> t<3x2xi32>
        %r = tensor.expand_shape %a [[0, 1, 2]] : t<?xi32> into t<?x1x5xi32>""",
        lambda a, _: a.reshape(-1, 1, 5),
    ),
    "to_memref, scf.parallel and tensor_store": (
        "(%a: t<7xi32>) -> i32",
        """%m = bufferization.to_memref %a : m<7xi32>
        %t = bufferization.to_tensor %m restrict : m<7xi32>
        %copy = memref.alloc() : m<7xi32>
        memref.tensor_store %t, %copy : m<7xi32>
        %c0 = arith.constant 0 : index  %c1 = arith.constant 1 : index  %c7 = arith.constant 7 : index
        %zero = arith.constant 0 : i32
        scf.parallel (%i) = (%c0) to (%c1) step (%c1) {
          memref.store %zero, %copy[%i] : m<7xi32>
          scf.yield
        }
        %r = scf.parallel (%i) = (%c0) to (%c7) step (%c1) init (%zero) -> i32 {
          %x = memref.load %copy[%i] : m<7xi32>
          scf.reduce(%x) : i32 {
          ^bb0(%p: i32, %q: i32):
            %s = arith.addi %p, %q : i32
            scf.reduce.return %s : i32
          }
          scf.yield
        }""",
        lambda a: a[1:].sum(dtype=np.int32),
    ),
    "packed booleans, and a generic map": (
        "(%a: t<10xi1>) -> t<10xi1>",
        """%c = arith.constant dense<"0x0502"> : t<10xi1>
        %r = "linalg.map"(%c, %a) ({ ^bb0(%x: i1): "linalg.yield"(%x) : (i1) -> () })
          : (t<10xi1>, t<10xi1>) -> t<10xi1>""",
        lambda _: np.isin(range(10), [0, 2, 9]),
    ),
    "weights in hex": (
        "(%a: t<256xi8>) -> t<16x16xi8>",
        f"""%c = arith.constant dense<"0x{bytes(range(256)).hex()}"> : t<256xi8>
        %s = arith.addi %a, %c : t<256xi8>
        %r = tensor.expand_shape %s [[0, 1]] : t<256xi8> into t<16x16xi8>""",
        lambda a: (a + np.arange(256).astype(np.int8)).reshape(16, 16),
    ),
    "vector": (
        "(%a: f32, %b: f32) -> f32",
        """%i = arith.constant 2 : i32
        %m = vector.splat %a : v<2x4xf32>
        %v = vector.extract %m[1] : v<2x4xf32>
        %w = vector.insertelement %b, %v[%i : i32] : v<4xf32>
        %x = vector.extractelement %w[%i : i32] : v<4xf32>
        %y = vector.reduction <maxf>, %w : v<4xf32> into f32
        %r = arith.subf %y, %x : f32""",
        lambda a, b: np.maximum(a, b) - b,
    ),
}


@pytest.mark.parametrize("name", MATMULS)
def test_a_matmul_reaches_the_array_under_its_own_name(name, rng):
    *shapes, reference = MATMULS[name]
    a, b, c = (f"t<{shape}x{element}>" for shape, element in zip(shapes, ("i8", "i8", "i32"), strict=True))
    body = f"// linalg.{name}\n  %r = linalg.{name}\n ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}\nreturn %r : {c}"
    source = function(f"(%a: {a}, %b: {b}, %c: {c}) -> {c}", body)
    report = check(source, lambda a, b, c: reference(a, b) + c, rng, backend="model")
    on_array = [(op.name, op.location) for op in report.ops if op.placement == "accelerator"]
    assert on_array == [(f"linalg.{name.split()[0]}", "<string>:3:8")]


@pytest.mark.parametrize("case", OTHERS)
def test_agrees_with_numpy(case, rng):
    signature, body, reference = OTHERS[case]
    check(function(signature, f"{body}\nreturn %r : {signature.rpartition(') -> ')[2]}"), reference, rng)


def test_an_error_after_older_spellings_has_its_own_line():
    signature, body, _ = OTHERS["elemwise"]
    with pytest.raises(InputError, match=r"^<string>:6:8: error: use of undeclared SSA value"):
        systolab.compile(function(signature, f"{body}\nreturn %typo : t<?x3xf32>"))


def test_a_malformed_older_operation_is_named():
    body = "%r = tosa.reshape %a : (t<4xf32>) -> t<2x2xf32>\nreturn"
    with pytest.raises(InputError, match=r"^<string>:2:6: error: 'tosa.reshape' has operands or attributes"):
        systolab.compile(function("(%a: t<4xf32>)", body))
