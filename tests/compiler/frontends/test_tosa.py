import numpy as np
import pytest

import systolab
from systolab.errors import InputError
from tests.compiler.frontends.harness import check, convolve, function, offloaded, wide, windows


def const(name, values, kind):
    return f'%{name} = "tosa.const"() <{{values = dense<{values}> : t<{kind}>}}> : () -> t<{kind}>\n'


def rescaled(sums, multiplier, shift, zero_point, dtype):
    scaled = (sums.astype(np.int64) * multiplier + (1 << (np.asarray(shift) - 1))) >> shift
    return np.clip(scaled + zero_point, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


ZERO_POINTS = const("zx", -7, "1xi8") + const("zw", 3, "1xi8")
WINDOW = "dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>"
POOL = "kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>"
QUANTIZED = "!quant.uniform<i8:f32, 0.02:-7>"

CASES = {
    "conv2d": (
        "(%x: t<1x9x9x3xi8>, %w: t<5x3x3x3xi8>, %b: t<5xi32>) -> t<1x5x5x5xi32>",
        f"""{ZERO_POINTS} %r = tosa.conv2d %x, %w, %b, %zx, %zw {{acc_type = i32, {WINDOW}}}
          : (t<1x9x9x3xi8>, t<5x3x3x3xi8>, t<5xi32>, t<1xi8>, t<1xi8>) -> t<1x5x5x5xi32>""",
        lambda x, w, b: convolve(wide(x, -7), wide(w, 3), stride=2, pad=1) + b,
        ["tosa.conv2d"],
    ),
    "depthwise": (
        "(%x: t<1x9x9x3xi8>, %w: t<3x3x3x1xi8>, %b: t<3xi32>) -> t<1x5x5x3xi32>",
        f"""{ZERO_POINTS} %r = tosa.depthwise_conv2d %x, %w, %b, %zx, %zw {{acc_type = i32, {WINDOW}}}
          : (t<1x9x9x3xi8>, t<3x3x3x1xi8>, t<3xi32>, t<1xi8>, t<1xi8>) -> t<1x5x5x3xi32>""",
        lambda x, w, b: np.einsum("nyxcij,ijc->nyxc", windows(wide(x, -7), 3, 2, pad=1), wide(w[..., 0], 3)) + b,
        [],
    ),
    "transpose_conv2d": (
        "(%x: t<1x4x4x3xi8>, %w: t<5x2x2x3xi8>, %b: t<5xi32>) -> t<1x8x8x5xi32>",
        f"""{ZERO_POINTS} %r = tosa.transpose_conv2d %x, %w, %b, %zx, %zw
          {{acc_type = i32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}}
          : (t<1x4x4x3xi8>, t<5x2x2x3xi8>, t<5xi32>, t<1xi8>, t<1xi8>) -> t<1x8x8x5xi32>""",
        lambda x, w, b: np.einsum("nyxc,oijc->nyixjo", wide(x, -7), wide(w, 3)).reshape(1, 8, 8, 5) + b,
        ["tosa.transpose_conv2d"] * 4,
    ),
    "dynamic matmul": (
        "(%a: t<?x4x9xi8>, %b: t<?x9x7xi8>) -> t<?x4x7xi32>",
        ZERO_POINTS
        + "%r = tosa.matmul %a, %b, %zx, %zw : (t<?x4x9xi8>, t<?x9x7xi8>, t<1xi8>, t<1xi8>) -> t<?x4x7xi32>",
        lambda a, b: wide(a, -7) @ wide(b, 3),
        ["tosa.matmul"],
    ),
    "rescale to unsigned": (
        "(%x: t<6x2xi32>) -> t<6x2xui8>",
        const("m", [1500000000, 1100000000], "2xi32")
        + const("s", [38, 37], "2xi8")
        + const("zi", 0, "1xi32")
        + const("zo", -128, "1xi8")
        + """%r = tosa.rescale %x, %m, %s, %zi, %zo {scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = true,
          input_unsigned = false, output_unsigned = true}
          : (t<6x2xi32>, t<2xi32>, t<2xi8>, t<1xi32>, t<1xi8>) -> t<6x2xui8>""",
        lambda x: rescaled(x, np.array([1500000000, 1100000000]), [38, 37], 128, np.uint8),
        [],
    ),
    "max_pool2d": (
        "(%x: t<1x4x4x3xi8>) -> t<1x2x2x3xi8>",
        f"%r = tosa.max_pool2d %x {{{POOL}}} : (t<1x4x4x3xi8>) -> t<1x2x2x3xi8>",
        lambda x: windows(x, 2, 2).max((4, 5)),
        [],
    ),
    "unsigned cast": (
        "(%x: t<40xui8>) -> t<40xi32>",
        "%r = tosa.cast %x : (t<40xui8>) -> t<40xi32>",
        wide,
        [],
    ),
    "LLVM 17: generic, with quantized types": (
        f"(%x: t<1x9x9x3x{QUANTIZED}>, %w: t<5x3x3x3xi8>, %b: t<5xi32>) -> t<1x5x5x5x{QUANTIZED}>",
        f"""%c = "tosa.conv2d"(%x, %w, %b) <{{{WINDOW},
          quantization_info = #tosa.conv_quant<input_zp = -7, weight_zp = 0>}}>
          : (t<1x9x9x3x{QUANTIZED}>, t<5x3x3x3xi8>, t<5xi32>) -> t<1x5x5x5xi32>
        %s = "tosa.rescale"(%c) <{{double_round = false, input_zp = 0 : i32, multiplier = array<i32: 1500000000>,
          output_zp = -7 : i32, per_channel = false, scale32 = true, shift = array<i32: 40>}}>
          : (t<1x5x5x5xi32>) -> t<1x5x5x5x{QUANTIZED}>
        %r = "tosa.clamp"(%s) <{{max_fp = 0.0 : f32, max_int = 2147483647 : i64,
          min_fp = 0.0 : f32, min_int = -7 : i64}}>
          : (t<1x5x5x5x{QUANTIZED}>) -> t<1x5x5x5x{QUANTIZED}>""",
        lambda x, w, b: rescaled(convolve(wide(x, -7), wide(w), stride=2, pad=1) + b, 1500000000, 40, -7, np.int8).clip(
            -7
        ),
        ["tosa.conv2d"],
    ),
    "LLVM 19: fully_connected": (
        "(%x: t<4x9xi8>, %w: t<6x9xi8>, %b: t<6xi32>) -> t<4x6xi32>",
        """%r = tosa.fully_connected %x, %w, %b {quantization_info = #tosa.conv_quant<input_zp = -7, weight_zp = 3>}
          : (t<4x9xi8>, t<6x9xi8>, t<6xi32>) -> t<4x6xi32>""",
        lambda x, w, b: wide(x, -7) @ wide(w, 3).T + b,
        ["tosa.fully_connected"],
    ),
    "LLVM 19: rescale from unsigned": (
        "(%x: t<40xui8>) -> t<40xi8>",
        """%r = tosa.rescale %x {input_zp = 128 : i32, output_zp = 0 : i32, multiplier = array<i32: 1073741824>,
          shift = array<i8: 30>, scale32 = true, double_round = true, per_channel = false} : (t<40xui8>) -> t<40xi8>""",
        lambda x: wide(x, 128).astype(np.int8),
        [],
    ),
    "LLVM 19: matmul": (
        "(%a: t<2x4x9xi8>, %b: t<2x9x7xi8>) -> t<2x4x7xi32>",
        """%r = tosa.matmul %a, %b {quantization_info = #tosa.matmul_quant<a_zp = 1, b_zp = -2>}
          : (t<2x4x9xi8>, t<2x9x7xi8>) -> t<2x4x7xi32>""",
        lambda a, b: wide(a, 1) @ wide(b, -2),
        ["tosa.matmul"],
    ),
    "LLVM 19: shapes as attributes": (
        "(%x: t<2x6xi32>, %y: t<4xi32>) -> t<6xi32>",
        """%a = tosa.reshape %x {new_shape = array<i64: 4, 3>} : (t<2x6xi32>) -> t<4x3xi32>
        %order = "tosa.const"() <{value = dense<[1, 0]> : t<2xi32>}> : () -> t<2xi32>
        %b = tosa.transpose %a, %order : (t<4x3xi32>, t<2xi32>) -> t<3x4xi32>
        %c = tosa.mul %b, %y {shift = 0 : i8} : (t<3x4xi32>, t<4xi32>) -> t<3x4xi32>
        %edges = "tosa.const"() <{value = dense<[[1, 0], [0, 2]]> : t<2x2xi32>}> : () -> t<2x2xi32>
        %d = tosa.pad %c, %edges {quantization_info = #tosa.pad_quant<input_zp = 9>}
          : (t<3x4xi32>, t<2x2xi32>) -> t<4x6xi32>
        %e = tosa.slice %d {start = array<i64: 0, 2>, size = array<i64: 3, 3>} : (t<4x6xi32>) -> t<3x3xi32>
        %g = tosa.tile %e {multiples = array<i64: 1, 2>} : (t<3x3xi32>) -> t<3x6xi32>
        %h = tosa.negate %g : (t<3x6xi32>) -> t<3x6xi32>
        %i = tosa.reduce_sum %h {axis = 0 : i64} : (t<3x6xi32>) -> t<1x6xi32>
        %r = tosa.reshape %i {new_shape = array<i64: -1>} : (t<1x6xi32>) -> t<6xi32>""",
        lambda x, y: (
            -np.tile(np.pad(x.reshape(4, 3).T * y, [(1, 0), (0, 2)], constant_values=9)[:3, 2:5], 2).sum(0, np.int32)
        ),
        [],
    ),
    "LLVM 19: avg_pool2d and resize": (
        "(%x: t<1x4x4x3xf32>) -> t<1x4x4x3xf32>",
        f"""%a = tosa.avg_pool2d %x {{acc_type = f32, {POOL}}} : (t<1x4x4x3xf32>) -> t<1x2x2x3xf32>
        %r = tosa.resize %a {{mode = "NEAREST_NEIGHBOR", scale = array<i64: 4, 2, 4, 2>, offset = array<i64: -1, -1>,
          border = array<i64: 1, 1>}} : (t<1x2x2x3xf32>) -> t<1x4x4x3xf32>""",
        lambda x: windows(x, 2, 2).mean((4, 5)).repeat(2, 1).repeat(2, 2),
        [],
    ),
    "LLVM 21: modes as strings": (
        "(%x: t<9xf32>) -> t<9xf32>",
        """%r = tosa.clamp %x {min_val = 0.0 : f32, max_val = 1.0 : f32, nan_mode = "PROPAGATE"}
          : (t<9xf32>) -> t<9xf32>""",
        lambda x: x.clip(0, 1),
        [],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_numpy(case, rng):
    signature, body, reference, on_array = CASES[case]
    source = function(signature, f"{body}\nreturn %r : {signature.rpartition(') -> ')[2]}")
    report = check(source, reference, rng, backend="model", rtol=1e-6 * ("xf32>" in signature))
    assert offloaded(report) == on_array
    assert all(op.location.startswith("<string>:") for op in report.ops)


INTEGERS = {
    f"{sign}i{width}": np.dtype(f"{sign or 'i'}{width // 8}") for sign in ("", "u") for width in (8, 16, 32, 64)
}
UNSIGNED = [name for name in INTEGERS if name.startswith("u")]


def casts(values, source, targets):
    """`values` cast to each of `targets`: as an input of a dynamic size, and then as a constant."""
    count, literal = len(values), f'"0x{values.tobytes().hex()}"'
    operands = {"%x": f"t<?x{source}>", "%c": f"t<{count}x{source}>"}
    steps = [(name, kind, f"t<{count}x{target}>") for name, kind in operands.items() for target in targets]
    body = "".join(f"%r{i} = tosa.cast {name} : ({kind}) -> {result}\n" for i, (name, kind, result) in enumerate(steps))
    names, results = ", ".join(f"%r{i}" for i in range(len(steps))), ", ".join(result for *_, result in steps)
    text = function(
        f"(%x: t<?x{source}>) -> ({results})",
        f"{const('c', literal, f'{count}x{source}')}{body}return {names} : {results}",
    )
    outputs = systolab.compile(text, backend="cpu").run([values]).outputs
    return zip(2 * targets, outputs.values(), strict=True)


@pytest.mark.parametrize("source", ["f16", "f32", "f64"])
def test_a_float_rounds_to_even_and_saturates_as_unsigned(source):
    edges = [2.0**width + step for width in (7, 8, 15, 16, 31, 32, 63, 64) for step in (-1, -0.5, 0, 2.0**width / 2)]
    with np.errstate(over="ignore"):
        values = np.array([np.nan, -np.inf, -200, -0.6, 0.5, 1.5, 2.5, 200.4, np.inf, *edges], f"float{source[1:]}")
    for target, got in casts(values, source, UNSIGNED):
        largest = np.iinfo(INTEGERS[target]).max
        assert got.tolist() == [round(min(value, largest)) if value > 0 else 0 for value in values.tolist()]


@pytest.mark.parametrize("source", ["i8", "i32", "ui8", "ui32", "ui64"])
def test_an_integer_keeps_its_value_or_wraps(source, rng):
    limits = np.iinfo(INTEGERS[source])
    values = np.array([0, limits.min, limits.max, *rng.integers(limits.min, limits.max, 9, limits.dtype)], limits.dtype)
    dtypes = INTEGERS | {"i1": bool, "f32": np.float32, "f64": np.float64}
    for target, got in casts(values, source, list(dtypes)):
        np.testing.assert_array_equal(got, values.astype(dtypes[target]), target, strict=True)


def test_operations_read_unsigned_types_as_unsigned(rng):
    byte, flag, word, column = "t<4x8xui8>", "t<4x8xi1>", "t<4x8xi32>", "t<4x1xui8>"
    flags = "scale32 = true, rounding_mode = SINGLE_ROUND, per_channel = false"
    flags += ", input_unsigned = false, output_unsigned = false"
    one, two = f"({byte})", f"({byte}, {byte})"
    steps = [
        ("clamp %a {min_val = 20 : ui8, max_val = 200 : ui8}", one, byte, lambda a, b: a.clip(20, 200)),
        ("abs %a", one, byte, lambda a, b: a),
        ("maximum %a, %b", two, byte, np.maximum),
        ("minimum %a, %b", two, byte, np.minimum),
        ("equal %a, %b", two, flag, np.equal),
        ("greater %a, %b", two, flag, np.greater),
        ("greater_equal %a, %b", two, flag, np.greater_equal),
        ("arithmetic_right_shift %a, %two {round = false}", two, byte, lambda a, b: a >> 2),
        ("mul %a, %b, %zero", f"({byte}, {byte}, t<1xi8>)", word, lambda a, b: wide(a) * b),
        ("argmax %a {axis = 1 : i32}", one, "t<4xi32>", lambda a, b: a.argmax(1).astype(np.int32)),
        ("reduce_max %a {axis = 1 : i32}", one, column, lambda a, b: a.max(1, keepdims=True)),
        ("reduce_min %a {axis = 1 : i32}", one, column, lambda a, b: a.min(1, keepdims=True)),
        ("reduce_sum %a {axis = 1 : i32}", one, column, lambda a, b: a.sum(1, np.uint8, keepdims=True)),
        ("reduce_product %a {axis = 1 : i32}", one, column, lambda a, b: a.prod(1, np.uint8, keepdims=True)),
        (
            f"rescale %a, %m, %s, %zero, %zero {{{flags}}}",
            f"({byte}, t<1xi32>, t<1xi8>, t<1xi8>, t<1xi8>)",
            byte,
            lambda a, b: rescaled(a, 1500000000, 30, 0, np.uint8),
        ),
    ]
    body = (
        const("two", 2, "4x8xui8") + const("zero", 0, "1xi8") + const("m", 1500000000, "1xi32") + const("s", 30, "1xi8")
    )
    body += "".join(
        f"%r{i} = tosa.{op} : {operands} -> {result}\n" for i, (op, operands, result, _) in enumerate(steps)
    )
    names, results = ", ".join(f"%r{i}" for i in range(len(steps))), ", ".join(step[2] for step in steps)
    source = function(f"(%a: {byte}, %b: {byte}) -> ({results})", f"{body}return {names} : {results}")
    check(source, lambda a, b: tuple(reference(a, b) for *_, reference in steps), rng)


def test_an_unsigned_product_with_a_shift_is_refused():
    body = const("s", 3, "1xi8") + "%r = tosa.mul %a, %a, %s : (t<4xui32>, t<4xui32>, t<1xi8>) -> t<4xui32>"
    with pytest.raises(InputError, match=r"<string>:3:6: error: .*shift"):
        systolab.compile(function("(%a: t<4xui32>) -> t<4xui32>", f"{body}\nreturn %r : t<4xui32>"))
