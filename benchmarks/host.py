"""The host's share: a 3×3 convolution and a matmul of floats, against upstream's plain loops at -O3."""

import statistics
import tempfile
import time
import timeit
from pathlib import Path
from unittest import mock

import numpy as np

import systolab
from systolab.compiler.host import steps as host

_DRIVER = Path(__file__).with_name("host_driver.c")
_PLAIN_LOOPS = (
    "convert-linalg-to-loops, internalize-symbols, convert-scf-to-cf, expand-strided-metadata, lower-affine",
    "finalize-memref-to-llvm, convert-to-llvm, reconcile-unrealized-casts",
)
_KERNELS = {
    "3×3 f32 convolution of 1024×1024": ("conv_2d", (1026, 1026), (3, 3), (1024, 1024)),
    "512³ f32 matmul": ("matmul", (512, 512), (512, 512), (512, 512)),
}


def _source(name: str, shapes: tuple[tuple[int, int], ...], dynamic: bool) -> str:
    a, b, c = ("memref<?x?xf32>" if dynamic else f"memref<{rows}x{columns}xf32>" for rows, columns in shapes)
    operation = f"linalg.{name} ins(%a, %b : {a}, {b}) outs(%c : {c})"
    return f"func.func @kernel(%a: {a}, %b: {b}, %c: {c}) {{\n  {operation}\n  return\n}}"


def _run(source: str, shapes: tuple[tuple[int, int], ...]) -> tuple[float, str]:
    """The median seconds of a call, and a checksum of the result's bits."""
    with tempfile.TemporaryDirectory() as folder:
        driver = Path(folder, "main.c")
        sizes = ", ".join(f"{{{rows}, {columns}}}" for rows, columns in shapes)
        driver.write_text(f"#define SIZES {sizes}\n{_DRIVER.read_text()}")
        *seconds, checksum = systolab.compile(source, backend="cpu", driver=driver).run().stdout.split()
    return statistics.median(map(float, seconds)), checksum


def _opencv() -> str:
    try:
        import cv2
    except ImportError:
        return "not measured; it needs the package opencv-python-headless"
    cv2.setNumThreads(1)
    rng = np.random.default_rng(0)
    image, kernel, result = (rng.random(shape, np.float32) for shape in ((1024, 1024), (3, 3), (1024, 1024)))
    seconds = timeit.repeat(
        lambda: cv2.filter2D(image, -1, kernel, result), timer=time.process_time, number=1, repeat=15
    )
    return f"{statistics.median(seconds) * 1e3:.2f} ms"


def main() -> None:
    print(f"OpenCV's filter2D, 3×3 f32 on 1024×1024, one thread: {_opencv()}")
    for title, (name, *shapes) in _KERNELS.items():
        for dynamic in (False, True):
            source = _source(name, tuple(shapes), dynamic)
            vectorized, checksum = _run(source, tuple(shapes))
            with mock.patch.object(host, "LOWER", ("lower-requirements", *_PLAIN_LOOPS)):
                plain, expected = _run(source, tuple(shapes))
            if checksum != expected:
                raise SystemExit(f"{title}: the two results differ")
            print(
                f"{title}, {'dynamic' if dynamic else 'static'} sizes: {vectorized * 1e3:.2f} ms;"
                f" convert-linalg-to-loops {plain * 1e3:.2f} ms ({plain / vectorized:.1f}×)"
            )


if __name__ == "__main__":
    main()
