"""`standalone.lookup` gives NumPy's bytes on every machine, in the layer before it where that is possible."""

import numpy as np
import pytest

from tests.compiler.frontends.harness import check, function, wide, windows
from tests.programs import integers

EVERY = np.arange(256).astype(np.int8)
CLIP = (np.clip(EVERY, -20, 90).astype(int) + 128).astype(np.int8)
"""Clamps signed bytes, and makes them unsigned."""


def lookup(operand, shape, table):
    attribute = f"table = dense<{table.tolist()}> : t<256xi8>"
    return f'"standalone.lookup"({operand}) {{{attribute}}} : (t<{shape}xi8>) -> t<{shape}xi8>'


def alone(table):
    body = f"%r = {lookup('%x', '7x45', table)}\nreturn %r : t<7x45xi8>"
    return function("(%x: t<7x45xi8>) -> t<7x45xi8>", body), lambda x: table[x]


def after_matmul(table):
    body = f"""%zero = arith.constant dense<0> : t<70x37xi32>
    %scale = arith.constant dense<0.001953125> : t<f32>
    %sums = linalg.matmul ins(%a, %b : t<70x20xi8>, t<20x37xi8>) outs(%zero : t<70x37xi32>) -> t<70x37xi32>
    %y = "standalone.requantize"(%sums, %scale) {{clamp = array<i64: 3, -128, 127>}}
        : (t<70x37xi32>, t<f32>) -> t<70x37xi8>
    %r = {lookup("%y", "70x37", table)}
    return %r : t<70x37xi8>"""

    def expected(a, b):
        return table[np.clip(np.rint(wide(a) @ wide(b) / 512) + 3, -128, 127).astype(int)]

    return function("(%a: t<70x20xi8>, %b: t<20x37xi8>) -> t<70x37xi8>", body), expected


def after_pool(table):
    body = f"""%y = "standalone.pool"(%x) {{kind = "max", image_terms = array<i64: 0, 0>,
        height = array<i64: 2, 1, 1, 0, 0>, width = array<i64: 2, 1, 1, 0, 0>}} : (t<2x5x6x19xi8>) -> t<2x4x5x19xi8>
    %r = {lookup("%y", "2x4x5x19", table)}
    return %r : t<2x4x5x19xi8>"""
    return function("(%x: t<2x5x6x19xi8>) -> t<2x4x5x19xi8>", body), lambda x: table[windows(x, 2).max((4, 5))]


def lookup_row(program, table, rng, backend="model", **settings):
    report = check(*program(table), rng, backend=backend, target="npu", settings=settings)
    return next(op for op in report.model_dump()["ops"] if op["name"] == "standalone.lookup")


@pytest.mark.parametrize("program", [alone, after_matmul, after_pool])
@pytest.mark.parametrize("backend", ["model", pytest.param("verilator", marks=pytest.mark.slow)])
def test_a_table_runs_on_the_npu(program, backend, rng):
    row = lookup_row(program, integers(rng, 256), rng, backend)
    assert (row["placement"], bool(row.get("fused_into"))) == ("accelerator", program is not alone)


@pytest.mark.parametrize("program", [alone, after_matmul])
def test_a_table_that_only_clamps_needs_no_unit(program, rng):
    assert lookup_row(program, CLIP, rng, table_unit=False)["placement"] == "accelerator"


@pytest.mark.parametrize(
    ("settings", "reason"),
    [({"table_unit": False}, "no table unit"), ({"scratchpad_kib": 32}, "4,096 bytes of the residual bank")],
)
def test_the_host_says_why_it_has_a_table(settings, reason, rng):
    assert reason in lookup_row(after_matmul, integers(rng, 256), rng, **settings)["reason"]


def elementwise(result, operand, kinds, body, maps="(i, j)"):
    """A `linalg.generic` on 16 by 16 elements, whose body makes `%out` of `%in`."""
    old, new = (f"t<16x16x{kind}>" for kind in kinds)
    return f"""%empty_{result} = tensor.empty() : {new}
    %{result} = linalg.generic {{indexing_maps = [affine_map<(i, j) -> {maps}>, affine_map<(i, j) -> (i, j)>],
        iterator_types = ["parallel", "parallel"]}} ins(%{operand} : {old}) outs(%empty_{result} : {new}) {{
      ^bb0(%in: {kinds[0]}, %unused: {kinds[1]}):
        {body}
        linalg.yield %out : {kinds[1]}
    }} -> {new}
    """


def placements(body, reference, rng):
    source = function("(%x: t<16x16xi8>) -> t<16x16xi8>", f"{body}\nreturn %r : t<16x16xi8>")
    return [op.placement for op in check(source, reference, rng, backend="model", target="npu").ops]


def test_a_chain_of_linalg_from_bytes_to_bytes_is_one_table(rng):
    body = elementwise("f", "x", ("i8", "f32"), "%out = arith.uitofp %in : i8 to f32")
    body += elementwise("g", "f", ("f32", "f32"), "%out = math.sqrt %in : f32")
    body += elementwise("h", "g", ("f32", "i8"), "%out = arith.fptosi %in : f32 to i8")
    body += elementwise("r", "h", ("i8", "i8"), "%out = arith.muli %in, %in : i8")
    assert placements(body, lambda x: np.sqrt(x.view(np.uint8) * 1.0).astype(np.int8) ** 2, rng) == ["accelerator"]


def test_a_tosa_table_is_one(rng):
    table = integers(rng, 256)
    body = f"""%t = "tosa.const"() {{values = dense<{table.tolist()}> : t<256xi8>}} : () -> t<256xi8>
    %r = tosa.table %x, %t : (t<16x16xi8>, t<256xi8>) -> t<16x16xi8>"""
    assert placements(body, lambda x: table[wide(x) + 128], rng) == ["accelerator"]


def test_linalg_that_reads_other_elements_is_no_table(rng):
    body = elementwise("r", "x", ("i8", "i8"), "%out = arith.muli %in, %in : i8", maps="(j, i)")
    assert placements(body, lambda x: x.T**2, rng) == ["host"]
