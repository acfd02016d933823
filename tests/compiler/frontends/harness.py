"""Runs a program on random arrays and compares what it gives with a reference."""

import re

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import systolab


def function(signature, body):
    """`@f`, in which `t<2x3xi8>` and `m<2x3xi8>` stand for tensor and memref types."""
    return spelt_out(f"func.func @f{signature} {{\n{body}\n}}")


def spelt_out(text):
    return re.sub(r"\b([tmv])<", lambda short: {"t": "tensor<", "m": "memref<", "v": "vector<"}[short[1]], text)


def random_array(rng, dtype, shape):
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind in "iu":
        limits = np.iinfo(dtype if dtype.itemsize <= 2 else np.int16 if dtype.kind == "i" else np.uint16)
        return rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
    real = rng.standard_normal(shape)
    return np.asarray(real + 1j * rng.standard_normal(shape) if dtype.kind == "c" else real).astype(dtype)


def check(source, reference, rng, *, backend="cpu", shapes=None, rtol=0, **options):
    """Returns the report. Without `shapes`, every dynamic size is 5."""
    program = systolab.compile(source, backend=backend, **options)
    ports = program.signature.inputs
    shapes = shapes or [[5 if size is None else size for size in port.shape] for port in ports]
    inputs = [random_array(rng, port.dtype, shape) for port, shape in zip(ports, shapes, strict=True)]
    expected = reference(*(array.copy() for array in inputs))
    result = program.run(inputs)
    outputs = [result.outputs[port.name] for port in program.signature.outputs]
    for got, wanted in zip(outputs, expected if isinstance(expected, tuple) else [expected], strict=False):
        wanted = np.asarray(wanted)
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        if rtol:
            np.testing.assert_allclose(got.astype(np.complex128), wanted.astype(np.complex128), rtol, rtol)
        else:
            np.testing.assert_array_equal(got, wanted)
    return result.report


def offloaded(report):
    """The names of the operations on the array."""
    return [op.name for op in report.ops if op.placement == "accelerator"]


def wide(array, zero_point=0):
    return array.astype(np.int32) - np.int32(zero_point)


def windows(images, size, stride=1, dilation=1, pad=0):
    """NHWC gives [n, y, x, c, ky, kx]."""
    padded = np.pad(images, [(0, 0), (pad, pad), (pad, pad), (0, 0)])
    span = (size - 1) * dilation + 1
    return sliding_window_view(padded, (span, span), (1, 2))[:, ::stride, ::stride, :, ::dilation, ::dilation]


def convolve(images, filters, **window):
    """NHWC images by OHWI filters."""
    return np.einsum("nyxcij,oijc->nyxo", windows(images, filters.shape[1], **window), filters)
