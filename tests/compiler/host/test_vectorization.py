"""Vectorized reductions give the bits of a plain loop nest, whatever the tails and layouts."""

import itertools

import numpy as np
import pytest

import systolab
from benchmarks.compile_time import chain
from systolab.compiler.host import steps as host
from tests.compiler.frontends.harness import check, function, random_array, wide
from tests.programs import tensor


def in_order(subscripts, sizes, a, b, c):
    """`c += a·b`, one step of the reduction at a time, so that floats round as the program says."""
    result = subscripts[2].split(",")
    grid = dict(zip(result, np.indices(c.shape), strict=True))
    reduction = [loop for loop in sizes if loop not in result]
    for step in itertools.product(*(range(sizes[loop]) for loop in reduction)):
        point = grid | dict(zip(reduction, step, strict=True))
        x, y = (array[eval(at + ",", point)].astype(c.dtype) for array, at in zip((a, b), subscripts, strict=False))
        c = c + x * y
    return c


def generic(subscripts, sizes, element, dynamic):
    last = {loop: size - 1 for loop, size in sizes.items()}
    shapes = [[index + 1 for index in eval(at + ",", dict(last))] for at in subscripts]
    sums = "i32" if element == "i8" else element
    a, b, c = (
        tensor(["?"] * len(shape) if dynamic else shape, kind)
        for shape, kind in zip(shapes, (element, element, sums), strict=True)
    )
    maps = ", ".join(f"affine_map<({', '.join(sizes)}) -> ({at})>" for at in subscripts)
    kinds = ", ".join('"parallel"' if loop in subscripts[2].split(",") else '"reduction"' for loop in sizes)
    if element == "i8":
        product = "%u = arith.extsi %x : i8 to i32  %v = arith.extsi %y : i8 to i32  %p = arith.muli %u, %v : i32"
    else:
        product = f"%p = arith.mulf %x, %y : {element}"
    body = f"""%r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
        ins(%a, %b : {a}, {b}) outs(%c : {c}) {{ ^bb0(%x: {element}, %y: {element}, %z: {sums}):
          {product}
          %s = arith.add{sums[0]} %z, %p : {sums}
          linalg.yield %s : {sums}
        }} -> {c}
        return %r : {c}"""
    return function(f"(%a: {a}, %b: {b}, %c: {c}) -> {c}", body), shapes


NESTS = {
    "matmul": (("m,k", "k,n", "m,n"), {"m": 11, "n": 75, "k": 9}),
    "transposed, in batches": (("b,m,k", "b,n,k", "b,m,n"), {"b": 2, "k": 13, "m": 10, "n": 19}),
    "vector by matrix": (("k", "k,n", "n"), {"n": 150, "k": 30}),
    "image": (("y+i,x+j", "i,j", "y,x"), {"y": 7, "x": 131, "i": 3, "j": 3}),
    "NHWC": (("y*2+i,x*2+j,c", "o,i,j,c", "y,x,o"), {"y": 3, "x": 7, "o": 35, "i": 2, "j": 2, "c": 3}),
    "NCHW, strided": (("c,y+i,x*2+j*3", "o,c,i,j", "o,y,x"), {"o": 5, "y": 2, "x": 37, "c": 2, "i": 2, "j": 3}),
    "depthwise": (("x+j,c", "j,c", "x,c"), {"x": 30, "c": 50, "j": 3}),
}


@pytest.mark.parametrize(("element", "dynamic"), [("f32", False), ("i8", False), ("f64", True)])
@pytest.mark.parametrize("nest", NESTS)
def test_keeps_every_bit(nest, element, dynamic, rng):
    subscripts, sizes = NESTS[nest]
    source, shapes = generic(subscripts, sizes, element, dynamic)
    program = systolab.compile(source, backend="cpu")
    arrays = [
        random_array(rng, port.dtype, shape) for port, shape in zip(program.signature.inputs, shapes, strict=True)
    ]
    assert "vector<" in program.stages["07_llvm.mlir"]
    np.testing.assert_array_equal(program(*arrays), in_order(subscripts, sizes, *arrays))


@pytest.mark.parametrize("strip", [1, 7, 256])
def test_any_strip_length(strip, rng, monkeypatch):
    monkeypatch.setattr(host, "VECTORIZE", (f"conv-vectorization{{strip-mining={strip}}}", *host.VECTORIZE))
    source, shapes = generic(*NESTS["image"], "f32", dynamic=True)
    check(source, lambda *arrays: in_order(*NESTS["image"], *arrays), rng, shapes=shapes)


def test_a_result_that_overlaps_its_operand_keeps_the_order_of_the_loops(rng):
    kind = "m<20x20xi32>"
    source = function(
        f"(%a: {kind}, %c: {kind})", f"linalg.matmul ins(%a, %c : {kind}, {kind}) outs(%c : {kind})\nreturn"
    )

    def reference(a, c):
        for m, n, k in np.ndindex(20, 20, 20):
            c[m, n : n + 1] += a[m, k : k + 1] * c[k, n]
        return a, c

    check(source, reference, rng)


@pytest.mark.parametrize("backend", ["cpu", "model"])
def test_layers_that_are_alike_share_their_code(backend, rng):
    def reference(a, w):
        for _ in range(12):
            a = (wide(a) @ w).astype(np.int8)
        return a

    program = systolab.compile(chain(12, 19), backend=backend)
    arrays = [random_array(rng, np.dtype(np.int8), (19, 19)) | 1 for _ in range(2)]
    np.testing.assert_array_equal(program(*arrays), reference(*arrays))
    assert program.report.macs.total == 12 * 19**3
    assert program.stages["08_llvm.ll"].count("define internal") <= 5
