import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf

import systolab
from systolab.compiler.context import mlir_context
from systolab.compiler.ir.bindings import import_late
from systolab.errors import InputError
from tests.compiler.frontends.harness import check, convolve, function, offloaded, wide

GROUPS = "{batch_group_count = 1 : i64, feature_group_count = 1 : i64}"
NHWC = "dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f]"

CASES = {
    "unsigned by signed, in batches": (
        "(%a: t<6x2x13xui8>, %b: t<2x9x13xi8>) -> t<2x6x9xi32>",
        """%r = stablehlo.dot_general %a, %b, batching_dims = [1] x [0], contracting_dims = [2] x [2]
          : (t<6x2x13xui8>, t<2x9x13xi8>) -> t<2x6x9xi32>""",
        lambda a, b: np.einsum("mbk,bnk->bmn", wide(a), wide(b)),
        ["stablehlo.dot_general"],
    ),
    "unsigned result": (
        "(%a: t<6x13xui8>, %b: t<13x9xui8>) -> t<6x9xui32>",
        "%r = stablehlo.dot %a, %b : (t<6x13xui8>, t<13x9xui8>) -> t<6x9xui32>",
        lambda a, b: a.astype(np.uint32) @ b,
        ["stablehlo.dot"],
    ),
    "dynamic": (
        "(%a: t<?x13xi8>, %b: t<13x?xi8>) -> t<?x?xi32>",
        "%r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (t<?x13xi8>, t<13x?xi8>) -> t<?x?xi32>",
        lambda a, b: wide(a) @ b,
        ["stablehlo.dot_general"],
    ),
    "unsigned convolution": (
        "(%x: t<1x9x9x3xui8>, %w: t<4x3x3x3xui8>) -> t<1x4x4x4xi32>",
        f"""%r = stablehlo.convolution(%x, %w) {NHWC}, window = {{stride = [2, 2], pad = [[1, 1], [1, 1]],
          rhs_dilate = [2, 2]}} {GROUPS} : (t<1x9x9x3xui8>, t<4x3x3x3xui8>) -> t<1x4x4x4xi32>""",
        lambda x, w: convolve(wide(x), wide(w), stride=2, pad=1, dilation=2),
        ["stablehlo.convolution"],
    ),
    "grouped, reversed and transposed convolution": (
        "(%x: t<2x4x5xui8>, %w: t<3x2x6xui8>) -> t<2x6x7xi32>",
        """%r = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[0, i, o]->[b, f, 0], window = {pad = [[1, -1]],
          lhs_dilate = [2], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64}
          : (t<2x4x5xui8>, t<3x2x6xui8>) -> t<2x6x7xi32>""",
        lambda x, w: np.einsum(
            "bgixk,kigo->bgox",
            sliding_window_view(np.kron(wide(x), np.int32([0, 1]))[..., :-1], 3, 2).reshape(2, 2, 2, 7, 3),
            wide(w[::-1]).reshape(3, 2, 2, 3),
        ).reshape(2, 6, 7),
        ["stablehlo.convolution"],
    ),
    "convolution with a zero point, as JAX writes it": (
        "(%x: t<1x6x6x3xui8>, %w: t<4x3x3x3xi8>) -> t<1x6x6x4xi32>",
        f"""%xw = stablehlo.convert %x : (t<1x6x6x3xui8>) -> t<1x6x6x3xi32>
        %ww = stablehlo.convert %w : (t<4x3x3x3xi8>) -> t<4x3x3x3xi32>
        %z = stablehlo.constant dense<131> : t<i32>
        %zs = stablehlo.broadcast_in_dim %z, dims = [] : (t<i32>) -> t<1x6x6x3xi32>
        %centred = stablehlo.subtract %xw, %zs : t<1x6x6x3xi32>
        %r = stablehlo.convolution(%centred, %ww) {NHWC}, window = {{pad = [[1, 1], [1, 1]]}} {GROUPS}
          : (t<1x6x6x3xi32>, t<4x3x3x3xi32>) -> t<1x6x6x4xi32>""",
        lambda x, w: convolve(wide(x, 131), wide(w), pad=1),
        ["stablehlo.convolution"],
    ),
    "unsigned arithmetic and constants": (
        "(%a: t<3xui8>) -> t<ui8>",
        """%c = stablehlo.constant dense<[3, 200, 1]> : t<3xui8>
        %low = stablehlo.constant dense<0> : t<ui8>
        %q = stablehlo.divide %a, %c : t<3xui8>
        %r = stablehlo.reduce(%q init: %low) applies stablehlo.maximum across dimensions = [0]
          : (t<3xui8>, t<ui8>) -> t<ui8>""",
        lambda a: (a // np.uint8([3, 200, 1])).max(),
        [],
    ),
    "while and case": (
        "(%a: t<4xi32>) -> t<4xi32>",
        """%zero = stablehlo.constant dense<0> : t<i32>
        %one = stablehlo.constant dense<1> : t<i32>
        %three = stablehlo.constant dense<3> : t<i32>
        %n, %r = stablehlo.while(%i = %zero, %x = %a) : t<i32>, t<4xi32> cond {
          %more = stablehlo.compare LT, %i, %three : (t<i32>, t<i32>) -> t<i1>
          stablehlo.return %more : t<i1>
        } do {
          %y = "stablehlo.case"(%i) ({
            %negated = stablehlo.negate %x : t<4xi32>
            stablehlo.return %negated : t<4xi32>
          }, {
            %doubled = stablehlo.add %x, %x : t<4xi32>
            stablehlo.return %doubled : t<4xi32>
          }) : (t<i32>) -> t<4xi32>
          %next = stablehlo.add %i, %one : t<i32>
          stablehlo.return %next, %y : t<i32>, t<4xi32>
        }""",
        lambda a: -4 * a,
        [],
    ),
    "chlo": (
        "(%a: t<3x4xf32>, %b: t<4xf32>) -> t<3x4xf32>",
        """%e = chlo.erf %a : t<3x4xf32> -> t<3x4xf32>
        %r = chlo.broadcast_add %e, %b : (t<3x4xf32>, t<4xf32>) -> t<3x4xf32>""",
        lambda a, b: erf(a) + b,
        [],
    ),
}


def source_of(case):
    signature, body, *_ = CASES[case]
    return function(signature, f"{body}\nreturn %r : {signature.rpartition(') -> ')[2]}")


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_numpy(case, rng):
    signature, _, reference, on_array = CASES[case]
    report = check(source_of(case), reference, rng, backend="model", rtol=1e-5 * ("xf32>" in signature))
    assert offloaded(report) == on_array


def test_reads_a_portable_artifact(rng):
    with mlir_context():
        artifact = import_late("_mlir_libs._stablehlo").serialize_portable_artifact_str(source_of("dynamic"), "1.0.0")
    assert offloaded(check(artifact, CASES["dynamic"][2], rng, backend="model")) == ["stablehlo.dot_general"]


def test_an_operation_without_a_lowering_is_named():
    body = '%r = "stablehlo.cholesky"(%a) {lower = true} : (t<3x3xf32>) -> t<3x3xf32>\nreturn %r : t<3x3xf32>'
    with pytest.raises(InputError, match=r"<string>:2:6: error: .*stablehlo\.cholesky"):
        systolab.compile(function("(%a: t<3x3xf32>) -> t<3x3xf32>", body))
