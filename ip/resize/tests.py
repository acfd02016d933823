import numpy as np
from scipy import ndimage

RESIZE = """
func.func @resize(%image: tensor<{0}xui8>) -> tensor<{1}> {{
  %resized = "resize.bilinear"(%image) {2} : (tensor<{0}xui8>) -> tensor<{1}>
  return %resized : tensor<{1}>
}}
"""


def resized(run, image, rows, columns, centered=False):
    result = f"{rows}x{columns}x{image.shape[2]}x{'i8' if centered else 'ui8'}"
    return run(RESIZE.format("x".join(map(str, image.shape)), result, "{centered}" * centered), image).outputs["out0"]


def check(run, shape, rows, columns):
    """Each axis's weight has eight bits and may cost one level, and rounding costs half a level."""
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    zoom = rows / shape[0], columns / shape[1], 1
    exact = ndimage.zoom(image.astype(float), zoom, order=1, mode="nearest", grid_mode=True)
    np.testing.assert_allclose(resized(run, image, rows, columns), exact, atol=2.5)


def test_enlarging_one_axis_and_shrinking_the_other(run):
    check(run, (7, 37, 3), 18, 11)


def test_the_longest_rows(run):
    check(run, (5, 2046, 4), 3, 32)


def test_the_same_size_only_centers(run):
    image = np.arange(255, dtype=np.uint8).reshape(15, 17, 1)
    np.testing.assert_array_equal(resized(run, image, 15, 17, centered=True), image.astype(int) - 128)
