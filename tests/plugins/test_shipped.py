"""The blocks under ip/: their own tests, their examples, and their figures."""

import hashlib
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import systolab
from benchmarks import blocks as figures
from systolab.api import blocks
from systolab.plugins.loading import SHIPPED

NAMES = ["vec_add", "stencil", "fft", "sha256", "resize"]


@pytest.mark.parametrize("backend", ["verilator", pytest.param("cocotb", marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", NAMES)
def test_its_own_tests_pass(name, backend):
    verdicts = list(blocks.test_block(name, backend))
    assert [verdict for verdict in verdicts if verdict.failure or not verdict.cycles] == []
    assert len(verdicts) >= 3


@pytest.mark.parametrize("name", NAMES)
def test_it_imports_only_what_an_outsider_may(name):
    sources = "".join(file.read_text() for file in (SHIPPED / name).glob("*.py"))
    assert set(re.findall(r"(?:from|import) (systolab[\w.]*)", sources)) <= {"systolab", "systolab.plugins"}


def test_vec_add_is_short():
    files = [file for file in (SHIPPED / "vec_add").rglob("*.*") if file.name != "tests.py" and file.suffix != ".pyc"]
    assert sum(len(file.read_text().splitlines()) for file in files) <= 200


def test_stencil_takes_a_pixel_a_cycle():
    assert figures.stencil().items_a_cycle >= 0.95


def test_fft_takes_a_point_a_cycle_with_80_db():
    run, decibels = figures.fft()
    assert run.items_a_cycle >= 0.95
    assert decibels >= 80


@pytest.mark.parametrize("length", [0, 55, 6400])
def test_sha256_takes_at_most_68_cycles_a_block(length):
    assert 1 / figures.sha256(length).items_a_cycle <= 68


def test_the_stencils_host_lowering_is_vectorized():
    stages = systolab.compile(SHIPPED / "stencil" / "example.mlir", backend="cpu").stages
    assert re.search(r"mul <16 x i32>", stages["08_llvm.ll"])


@pytest.mark.slow
@pytest.mark.parametrize("points", [16, 32, 128, 256, 512])
def test_the_ffts_other_sizes(points, rng):
    program = systolab.compile(figures.FFT.format(shape=f"{points}x2"))
    samples = rng.integers(-(2**15), 2**15, (points, 2), np.int16)
    bins = program.run([samples], check=True).outputs["out0"]
    assert figures.decibels(bins @ [1, 1j], np.fft.fft(samples @ [1, 1j])) > 85
    assert program.report.cycles == 3 * points + 6 * np.log2(points)


@pytest.mark.slow
def test_every_anchor_of_the_stencil(rng):
    image, kernel = rng.integers(0, 256, (7, 9), np.uint8), rng.integers(-128, 128, (5, 5), np.int8)
    for anchor in np.ndindex(5, 5):
        for border, mode in (("constant", "constant"), ("replicate", "nearest")):
            program = systolab.compile(figures.STENCIL.format(shape="7x9", anchor=anchor, border=border))
            expected = ndimage.correlate(
                image.astype(int), kernel.astype(int), mode=mode, origin=np.subtract(anchor, 2)
            )
            np.testing.assert_array_equal(program.run([image, kernel], check=True).outputs["out0"], expected)


@pytest.mark.slow
def test_a_long_call_takes_the_same_cycles_on_both_backends(rng):
    """It spans many of the bench's pieces, and both of its streams pause."""
    message = np.frombuffer(rng.bytes(20_001), np.uint8)
    program = systolab.compile(figures.SHA256)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "SYSTOLAB_SHA256_PAUSES", "7")
        runs = [program.run([message], backend=backend) for backend in ("verilator", "cocotb")]
    assert {run.outputs["out0"].tobytes() for run in runs} == {hashlib.sha256(message).digest()}
    assert runs[0].report.cycles == runs[1].report.cycles > program.run([message]).report.cycles


def example(name, *arguments):
    subprocess.run([sys.executable, "-m", f"systolab.ip.{name}.example", *arguments], check=True)


def test_the_stencils_example_finds_the_edges_in_a_png(tmp_path):
    y, x = np.ogrid[:60, :90]
    disc = np.where((y - 30) ** 2 + (x - 45) ** 2 < 400, 200, 30).astype(np.uint8)
    Image.fromarray(disc).convert("RGB").save(tmp_path / "disc.png")
    example("stencil", tmp_path / "disc.png", tmp_path / "edges.png")
    strength = sum(abs(ndimage.sobel(disc.astype(int), axis, mode="nearest")) for axis in (0, 1))
    np.testing.assert_array_equal(Image.open(tmp_path / "edges.png"), np.minimum(strength // 2, 255))


def test_the_ffts_example_plots_a_spectrum(tmp_path):
    example("fft", tmp_path / "spectrum.png")
    assert len(Image.open(tmp_path / "spectrum.png").getcolors(2**24)) > 10
