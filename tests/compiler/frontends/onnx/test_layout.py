"""A layout follows reshapes and transposes exactly as NumPy moves the elements."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from systolab.compiler.frontends.onnx.emit.layout import Layout


def offsets(layout):
    grids = np.ix_(*(np.arange(length) * stride for length, stride in layout.runs))
    return np.reshape(sum(grids), layout.shape)


@settings(max_examples=200)
@given(st.lists(st.integers(1, 4), min_size=1, max_size=5), st.data())
def test_views_agree_with_numpy(factors, data):
    array, layout = np.arange(math.prod(factors)).reshape(factors), Layout.row_major(factors)
    for _ in range(3):
        perm = data.draw(st.permutations(range(array.ndim)))
        if moved := layout.transposed(perm):
            array, layout = array.transpose(perm), moved
        lengths = data.draw(st.permutations(factors))
        cut = data.draw(st.integers(0, len(lengths)))
        shape = [math.prod(lengths[:cut]), *lengths[cut:]]
        array, layout = array.reshape(shape), layout.reshaped(shape)
        np.testing.assert_array_equal(offsets(layout), array)


def test_transposes_cancel_through_reshapes():
    channels_first = Layout.row_major([1, 5, 7, 3]).transposed([0, 3, 1, 2])
    assert channels_first.axis_order() == [0, 2, 3, 1]
    assert channels_first.reshaped([1, 3, 35]).transposed([0, 2, 1]).is_row_major
    assert channels_first.reshaped([7, 15]).transposed([1, 0]) is None
