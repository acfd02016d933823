"""Host programs on which vectors are measured, with their results by NumPy."""

import numpy as np

from tests.programs import function, tensor


def convolution(rng, size, channels, filters):
    """An f32 3×3 convolution. NumPy sums in the program's order, so the bits are the same."""
    shapes = (1, size + 2, size + 2, channels), (3, 3, channels, filters), (1, size, size, filters)
    x, w, y = (tensor(shape, "f32") for shape in shapes)
    body = f"%r = linalg.conv_2d_nhwc_hwcf ins(%x, %w : {x}, {w}) outs(%y : {y}) -> {y}"
    image, weights, sums = inputs = [rng.standard_normal(shape, np.float32) for shape in shapes]
    for row, column, channel in np.ndindex(3, 3, channels):
        sums = sums + image[:, row : row + size, column : column + size, channel, None] * weights[row, column, channel]
    return function({"x": x, "w": w, "y": y}, y, body), inputs, sums


def quantizing(rng, count):
    """As ONNX's QuantizeLinear."""
    floats, result = tensor([count], "f32"), tensor([count], "i8")
    constants = {"scale": 0.0173, "zero": 3.0, "low": -128.0, "high": 127.0}
    body = "".join(f"%{name} = arith.constant dense<{value}> : {floats}\n" for name, value in constants.items())
    body += f"""
      %scaled = arith.divf %x, %scale : {floats}
      %rounded = math.roundeven %scaled : {floats}
      %moved = arith.addf %rounded, %zero : {floats}
      %above = arith.maxnumf %moved, %low : {floats}
      %within = arith.minnumf %above, %high : {floats}
      %r = arith.fptosi %within : {floats} to {result}"""
    x = rng.standard_normal(count, np.float32)
    expected = (np.rint(x / np.float32(0.0173)) + 3).clip(-128, 127).astype(np.int8)
    return function({"x": floats}, result, body), [x], expected
