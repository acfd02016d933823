"""`--byte-io`: the conversions that `systolab run` does as the program's caller, bit for bit as the program would."""

import numpy as np

from systolab.signature import Array, Port


def for_entry(port: Port, array: Array) -> Array:
    """One of the model's inputs, as the entry takes it."""
    if (conversion := port.conversion) is None:
        return array
    if conversion.scale is not None:
        limits = np.iinfo(conversion.dtype)
        with np.errstate(all="ignore"):
            ratios = (array.astype(np.float32) / np.float32(conversion.scale)).astype(np.float64)
            whole = np.trunc(ratios + np.copysign(0.5, ratios)) if conversion.halves_away else np.rint(ratios)
            steps = whole + conversion.zero_point
        array = np.fmin(np.fmax(steps, limits.min), limits.max).astype(conversion.dtype)
    return array.reshape(conversion.axes).transpose(conversion.order).reshape(conversion.shape)


def from_entry(port: Port, array: Array) -> Array:
    """One of the entry's results, as the model gives it."""
    if (conversion := port.conversion) is None:
        return array
    array = array.reshape(conversion.axes).transpose(conversion.order).reshape([size or 0 for size in port.shape])
    if conversion.scale is None:
        return array
    return np.asarray((array.astype(np.float32) - np.float32(conversion.zero_point)) * np.float32(conversion.scale))
