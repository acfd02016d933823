"""Whatever upstream's dialects can say runs on the host."""

import re

import ml_dtypes
import numpy as np
import pytest
import scipy.special

import systolab
from tests.compiler.frontends.harness import check, function, spelt_out, windows

INDICES = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 2, 4, 8))

CASES = {
    "affine": (
        "(%a: m<8x8xi32>)",
        """affine.parallel (%i) = (0) to (8) { affine.for %j = 0 to affine_map<(d) -> (d)>(%i) {
          affine.if affine_set<(i, j) : ((i + j) mod 2 == 0)>(%i, %j) {
            %x = affine.load %a[%j, %i] : m<8x8xi32>
            affine.store %x, %a[%i, %j] : m<8x8xi32>
        } } }
        return""",
        lambda a: np.where(np.tri(8, dtype=bool) & (np.indices((8, 8)).sum(0) % 2 == 0), a.T, a),
    ),
    "scf.forall": (
        "(%a: t<8x4xf32>) -> t<8x4xf32>",
        """%r = scf.forall (%i) in (8) shared_outs(%o = %a) -> t<8x4xf32> {
          %row = tensor.extract_slice %a[%i, 0] [1, 4] [1, 1] : t<8x4xf32> to t<4xf32>
          %twice = arith.addf %row, %row : t<4xf32>
          scf.forall.in_parallel { tensor.parallel_insert_slice %twice
          into %o[%i, 0] [1, 4] [1, 1] : t<4xf32> into t<8x4xf32> }
        }""",
        lambda a: a + a,
    ),
    "scf.while that swaps tensors": (
        "(%a: t<4xi32>, %b: t<4xi32>) -> t<4xi32>",
        """%n, %r, %s = scf.while (%i = %c0, %x = %a, %y = %b)
          : (index, t<4xi32>, t<4xi32>) -> (index, t<4xi32>, t<4xi32>) {
          %more = index.cmp ult(%i, %c4)
          scf.condition(%more) %i, %x, %y : index, t<4xi32>, t<4xi32>
        } do { ^bb0(%i: index, %x: t<4xi32>, %y: t<4xi32>):
          %sum = arith.addi %x, %y : t<4xi32>
          %next = index.add %i, %c1
          scf.yield %next, %y, %sum : index, t<4xi32>, t<4xi32>
        }""",
        lambda a, b: 2 * a + 3 * b,
    ),
    "a loop of branches": (
        "(%a: t<4xi32>) -> t<4xi32>",
        """cf.br ^head(%c0, %a : index, t<4xi32>)
        ^head(%i: index, %r: t<4xi32>):
          %more = arith.cmpi ult, %i, %c4 : index
          cf.cond_br %more, ^body, ^exit
        ^body:
          %sum = arith.addi %r, %a : t<4xi32>
          %next = arith.addi %i, %c1 : index
          cf.br ^head(%next, %sum : index, t<4xi32>)
        ^exit:""",
        lambda a: 5 * a,
    ),
    "own buffers": (
        "(%a: m<?xf32>) -> m<8xf32>",
        """%n = memref.dim %a, %c0 : m<?xf32>
        %b = memref.alloc(%n) : m<?xf32>
        memref.copy %a, %b : m<?xf32> to m<?xf32>
        %r = memref.realloc %b : m<?xf32> to m<8xf32>
        %s = memref.alloc() : m<3xf32>
        %x = memref.load %a[%c1] : m<?xf32>
        linalg.fill ins(%x : f32) outs(%s : m<3xf32>)
        %tail = memref.subview %r[5] [3] [1] : m<8xf32> to m<3xf32, strided<[1], offset: 5>>
        %from = memref.cast %s : m<3xf32> to m<*xf32>
        %to = memref.cast %tail : m<3xf32, strided<[1], offset: 5>> to m<*xf32>
        memref.copy %from, %to : m<*xf32> to m<*xf32>
        memref.dealloc %s : m<3xf32>""",
        lambda a: np.concatenate([a, [a[1]] * 3]),
    ),
    "math": (
        "(%a: t<9xf32>, %n: t<9xi8>) -> t<9xf32>",
        """%three = arith.constant dense<3> : t<9xi32>
        %b = math.erf %a : t<9xf32>
        %c = math.atan2 %b, %a : t<9xf32>
        %d = math.fpowi %c, %three : t<9xf32>, t<9xi32>
        %m = math.absf %d : t<9xf32>
        %e = math.log1p %m : t<9xf32>
        %f = math.rsqrt %e : t<9xf32>
        %g = math.cbrt %f : t<9xf32>
        %w = arith.extsi %n : t<9xi8> to t<9xi32>
        %p = math.ipowi %w, %three : t<9xi32>
        %q = arith.floordivsi %p, %three : t<9xi32>
        %h = arith.sitofp %q : t<9xi32> to t<9xf32>
        %r = arith.mulf %g, %h : t<9xf32>""",
        lambda a, n: (
            np.cbrt(np.log1p(abs(np.arctan2(scipy.special.erf(a), a) ** 3)) ** -0.5)
            * (n.astype(np.int32) ** 3 // 3).astype(np.float32)
        ),
    ),
    "complex": (
        "(%a: t<3x4xcomplex<f32>>, %b: t<4x3xcomplex<f32>>, %c: t<3x3xcomplex<f32>>) -> t<3x3xcomplex<f32>>",
        """%p = linalg.matmul ins(%a, %b : t<3x4xcomplex<f32>>, t<4x3xcomplex<f32>>)
          outs(%c : t<3x3xcomplex<f32>>) -> t<3x3xcomplex<f32>>
        %r = linalg.map { complex.exp } ins(%p : t<3x3xcomplex<f32>>) outs(%c : t<3x3xcomplex<f32>>)""",
        lambda a, b, c: np.exp(a @ b + c),
    ),
    "vector": (
        "(%a: t<3x4xf32>, %b: t<4x4xf32>) -> t<4xf32>",
        """%zero = arith.constant 0.0 : f32
        %x = vector.transfer_read %a[%c0, %c0], %zero : t<3x4xf32>, v<4x4xf32>
        %y = vector.transfer_read %b[%c0, %c0], %zero
          {permutation_map = affine_map<(i, j) -> (j, i)>} : t<4x4xf32>, v<4x4xf32>
        %p = vector.contract {indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>,
          affine_map<(i, j, k) -> (i, j)>], iterator_types = ["parallel", "parallel", "reduction"]} %x, %y, %y
          : v<4x4xf32>, v<4x4xf32> into v<4x4xf32>
        %zeros = vector.broadcast %zero : f32 to v<4xf32>
        %s = vector.multi_reduction <add>, %p, %zeros [1] : v<4x4xf32> to v<4xf32>
        %o = linalg.fill ins(%zero : f32) outs(%e : t<4xf32>) -> t<4xf32>
        %mask = vector.create_mask %c2 : v<4xi1>
        %r = vector.mask %mask { vector.transfer_write %s, %o[%c0] : v<4xf32>, t<4xf32> } : v<4xi1> -> t<4xf32>""",
        lambda a, b: (np.pad(a, [(0, 1), (0, 0)]) @ b.T + b.T).sum(1) * np.float32([1, 1, 0, 0]),
    ),
    "softmax": (
        "(%a: t<?x7xf32>) -> t<?x7xf32>",
        "%r = linalg.softmax dimension(1) ins(%a : t<?x7xf32>) outs(%a : t<?x7xf32>) -> t<?x7xf32>",
        lambda a: scipy.special.softmax(a, 1),
    ),
    "pack and unpack": (
        "(%a: t<5x6xi32>) -> t<8x6xi32>",
        """%seven = arith.constant 7 : i32
        %tiles = tensor.empty() : t<3x2x4x2xi32>
        %p = linalg.pack %a padding_value(%seven : i32) outer_dims_perm = [1, 0]
          inner_dims_pos = [0, 1] inner_tiles = [4, 2]
          into %tiles : t<5x6xi32> -> t<3x2x4x2xi32>
        %r = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %e
          : t<3x2x4x2xi32> -> t<8x6xi32>""",
        lambda a: np.pad(a, [(0, 3), (0, 0)], constant_values=7),
    ),
    "pooling": (
        "(%a: t<1x17x17x40xi8>, %o: t<1x8x8x40xi8>) -> t<1x8x8x40xi8>",
        """%window = tensor.empty() : t<3x3xi8>
        %r = linalg.pooling_nhwc_max {strides = dense<2> : t<2xi64>} ins(%a, %window : t<1x17x17x40xi8>, t<3x3xi8>)
          outs(%o : t<1x8x8x40xi8>) -> t<1x8x8x40xi8>""",
        lambda a, o: np.maximum(windows(a, 3, 2).max((4, 5)), o),
    ),
    "concat, generate and reshape": (
        "(%a: t<?xindex>) -> t<2x?xindex>",
        """%g = tensor.generate { ^bb0(%i: index): tensor.yield %i : index } : t<3xindex>
        %j = tensor.concat dim(0) %a, %g : (t<?xindex>, t<3xindex>) -> t<?xindex>
        %shape = tensor.from_elements %c2, %c4 : t<2xindex>
        %r = tensor.reshape %j(%shape) : (t<?xindex>, t<2xindex>) -> t<2x?xindex>""",
        lambda a: np.concatenate([a, range(3)]).reshape(2, 4),
    ),
    "booleans": (
        "(%a: t<300xi1>, %b: t<300xf32>) -> t<300xi1>",
        f"""%zero = arith.constant dense<0.0> : t<300xf32>
        %thirds = arith.constant dense<{str([True, False, False] * 100).lower()}> : t<300xi1>
        %p = arith.cmpf ogt, %b, %zero : t<300xf32>
        %q = arith.xori %p, %a : t<300xi1>
        %r = arith.ori %q, %thirds : t<300xi1>""",
        lambda a, b: (a ^ (b > 0)) | (np.arange(300) % 3 == 0),
    ),
    "a returned view": (
        "(%a: m<4x4xi32>) -> m<2xi32, strided<[4], offset: 1>>",
        "%r = memref.subview %a[0, 1] [2, 1] [1, 1] : m<4x4xi32> to m<2xi32, strided<[4], offset: 1>>",
        lambda a: a[:2, 1],
    ),
    "complex constants": (
        "() -> t<2xcomplex<f64>>",
        "%r = arith.constant dense<[(1.0, 2.0), (3.0, 0.1)]> : t<2xcomplex<f64>>",
        lambda: np.array([1 + 2j, 3 + 0.1j]),
    ),
    "a large splat": (
        "(%a: t<2xf32>) -> t<2048x2048xf32>",
        """%ones = arith.constant dense<1.5> : t<2048x2048xf32>
        %r = tensor.insert_slice %a into %ones[0, 0] [1, 2] [1, 1] : t<2xf32> into t<2048x2048xf32>""",
        lambda a: np.pad(a[None], [(0, 2047), (0, 2046)], constant_values=1.5),
    ),
    "special floats": (
        "(%a: t<4xf32>) -> t<4xf32>",
        """%c = arith.constant dense<[0x7F800000, 0xFF800000, 0x7FC00000, 1.0e-40]> : t<4xf32>
        %r = arith.mulf %a, %c : t<4xf32>""",
        lambda a: a * np.float32([np.inf, -np.inf, np.nan, 1e-40]),
    ),
}

MODULES = {
    "recursion, libm and a global": (
        """memref.global "private" @calls : m<i32> = dense<0>
        func.func private @cbrt(f64) -> f64
        func.func private @power(%x: t<3xi32>, %n: i32) -> t<3xi32> {
          %one = arith.constant 1 : i32
          %counter = memref.get_global @calls : m<i32>
          %old = memref.atomic_rmw addi %one, %counter[] : (i32, m<i32>) -> i32
          %done = arith.cmpi eq, %n, %one : i32
          %r = scf.if %done -> t<3xi32> { scf.yield %x : t<3xi32> } else {
            %m = arith.subi %n, %one : i32
            %p = func.call @power(%x, %m) : (t<3xi32>, i32) -> t<3xi32>
            %q = arith.muli %p, %x : t<3xi32>
            scf.yield %q : t<3xi32>
          }
          return %r : t<3xi32>
        }
        func.func @main(%x: t<3xi32>, %y: f64) -> (t<3xi32>, i32, f64) {
          %five = arith.constant 5 : i32
          %r = call @power(%x, %five) : (t<3xi32>, i32) -> t<3xi32>
          %counter = memref.get_global @calls : m<i32>
          %n = memref.load %counter[] : m<i32>
          %root = call @cbrt(%y) : (f64) -> f64
          return %r, %n, %root : t<3xi32>, i32, f64
        }""",
        lambda x, y: (x**5, np.int32(5), np.cbrt(y)),
    ),
    "nested modules, with names in common": (
        """module @outer {
          func.func private @g(%x: i32) -> i32 { return %x : i32 }
          module @inner {
            func.func private @g(%x: i32) -> i32 { %r = arith.addi %x, %x : i32  return %r : i32 }
            func.func @f(%x: i32) -> i32 { %r = call @g(%x) : (i32) -> i32  return %r : i32 }
          }
          module attributes {transform.with_named_sequence} {
            transform.named_sequence @__transform_main(%op: !transform.any_op {transform.readonly}) { transform.yield }
          }
        }""",
        lambda x: x + x,
    ),
    "a function as a value": (
        """func.func private @same(%x: i32) -> i32 { return %x : i32 }
        func.func private @twice(%x: i32) -> i32 { %r = arith.addi %x, %x : i32  return %r : i32 }
        func.func @f(%which: i1, %x: i32) -> i32 {
          %same = constant @same : (i32) -> i32
          %twice = constant @twice : (i32) -> i32
          %g = arith.select %which, %same, %twice : (i32) -> i32
          %r = call_indirect %g(%x) : (i32) -> i32
          return %r : i32
        }""",
        lambda which, x: np.where(which, x, x + x),
    ),
    "a view that a function returns": (
        """func.func private @row(%a: m<2x3xi32>) -> m<3xi32, strided<[1], offset: 3>> attributes {no_inline} {
          %r = memref.subview %a[1, 0] [1, 3] [1, 1] : m<2x3xi32> to m<3xi32, strided<[1], offset: 3>>
          return %r : m<3xi32, strided<[1], offset: 3>>
        }
        func.func @f(%a: m<2x3xi32>) {
          %r = call @row(%a) : (m<2x3xi32>) -> m<3xi32, strided<[1], offset: 3>>
          %zero = arith.constant 0 : i32
          linalg.fill ins(%zero : i32) outs(%r : m<3xi32, strided<[1], offset: 3>>)
          return
        }""",
        lambda a: a * np.int32([[1], [0]]),
    ),
    "a buffer that the caller frees, and a splat global": (
        """memref.global "private" constant @twos : m<500x500xi32> = dense<2>
        func.func private @make() -> m<500x500xi32> attributes {no_inline} {
          %twos = memref.get_global @twos : m<500x500xi32>
          %r = memref.alloc() : m<500x500xi32>
          memref.copy %twos, %r : m<500x500xi32> to m<500x500xi32>
          return %r : m<500x500xi32>
        }
        func.func @free(%a: m<500x500xi32>) {
          %r = call @make() : () -> m<500x500xi32>
          linalg.add ins(%r, %a : m<500x500xi32>, m<500x500xi32>) outs(%a : m<500x500xi32>)
          memref.dealloc %r : m<500x500xi32>
          return
        }""",
        lambda a: a + 2,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_function(case, rng):
    signature, body, reference = CASES[case]
    result = signature.partition(") -> ")[2]
    empty = f"%e = tensor.empty() : {result}\n" if re.search(r"%e\b", body) and "%e =" not in body else ""
    source = function(signature, INDICES + empty + body + (f"\nreturn %r : {result}" if result else ""))
    check(source, reference, rng, rtol=1e-4 * ("f32" in result))


@pytest.mark.parametrize("case", MODULES)
def test_module(case, rng):
    text, reference = MODULES[case]
    check(spelt_out(text), reference, rng, rtol=1e-12 * ("f64" in text))


@pytest.mark.parametrize(("element", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_half_floats_round_after_each_operation(element, dtype, rng):
    kind = f"t<100x{element}>"
    body = f"""%c = arith.constant dense<0.3> : {kind}
        %p = arith.mulf %a, %c : {kind}
        %b = arith.truncf %d : t<100xf64> to {kind}
        %s = arith.addf %p, %b : {kind}
        %r = math.floor %s : {kind}
        return %s, %r : {kind}, {kind}"""
    source = function(f"(%a: {kind}, %d: t<100xf64>) -> ({kind}, {kind})", body)
    check(source, lambda a, d: (s := a * dtype(0.3) + d.astype(dtype), np.floor(s)), rng)


def test_printing():
    source = """func.func private @printMemrefI32(m<*xi32>)
        func.func @main(%a: m<2x2xi32>) {
          %v = arith.constant dense<[1.5, -2.0]> : v<2xf32>
          %h = arith.constant 0.25 : f16
          vector.print %v : v<2xf32>
          vector.print %h : f16
          vector.print str "100%s\\n"
          %any = memref.cast %a : m<2x2xi32> to m<*xi32>
          call @printMemrefI32(%any) : (m<*xi32>) -> ()
          return
        }"""
    printed = systolab.compile(spelt_out(source), backend="cpu").run([[[1, 2], [3, 4]]]).stdout
    assert printed.startswith("( 1.5, -2 )\n0.25\n100%s\n")
    assert printed.endswith("sizes = [2, 2] strides = [2, 1] data = \n[[1,   2], \n [3,   4]]\n")
