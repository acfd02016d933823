"""Exported programs, linked with nothing of systolab, and run in an emulator or on the chip's RTL."""

import re
from pathlib import Path
from typing import get_args

import numpy as np
import onnx
import pytest

import systolab
from systolab import executable
from systolab.accelerators import chip_for
from systolab.device import RUNTIME
from systolab.errors import InputError
from systolab.progress import SILENT
from systolab.target import load_target
from systolab.target.platform import CpuName
from tests.export import firmware
from tests.networks import save_three_layers
from tests.programs import function, integers, matmul, matmul_inputs, matmul_result, tensor

slow = pytest.mark.slow
ARM = ["cortex-a53", pytest.param("cortex-a9", marks=slow), pytest.param("cortex-m4", marks=slow)]
WIDE, BYTES = tensor([40, 40], "i32"), tensor([40, 40], "i8")
HOST_BETWEEN = function(
    {"a": BYTES, "b": BYTES},
    WIDE,
    f"""
  %zero = arith.constant dense<0> : {WIDE}
  %p = linalg.matmul ins(%a, %b : {BYTES}, {BYTES}) outs(%zero : {WIDE}) -> {WIDE}
  %f = arith.sitofp %p : {WIDE} to {tensor([40, 40], "f32")}
  %g = linalg.matmul ins(%f, %f : {tensor([40, 40], "f32")}, {tensor([40, 40], "f32")})
                     outs(%f : {tensor([40, 40], "f32")}) -> {tensor([40, 40], "f32")}
  %h = arith.fptosi %g : {tensor([40, 40], "f32")} to {WIDE}
  %q = arith.trunci %h : {WIDE} to {BYTES}
  %r = linalg.matmul ins(%q, %b : {BYTES}, {BYTES}) outs(%zero : {WIDE}) -> {WIDE}""",
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return firmware.build_model(tmp_path_factory.mktemp("model"))


@pytest.fixture
def network(tmp_path, rng):
    """A model's file, an input and its output by NumPy."""
    path, x = save_three_layers(tmp_path / "net.onnx"), integers(rng, (1, 16, 12, 12))
    scale, y = np.float32(0.02), x[0]
    for weights in (each for each in onnx.load(path).graph.initializer if each.name.startswith("w")):
        sums = np.tensordot(onnx.numpy_helper.to_array(weights)[:, :, 0, 0].astype(np.int32), y, 1)
        y = np.rint(sums.astype(np.float32) * (scale * scale / scale)).clip(-128, 127).astype(np.int8)
    return path, x, y[None]


@pytest.mark.parametrize("cpu", ARM)
def test_a_network_runs_on_arm(cpu, network, model, tmp_path, cli):
    path, x, expected = network
    cli("export", str(path), "--cpu", cpu, "--target", "npu", "-o", str(tmp_path))
    (found,) = firmware.System(firmware.link(tmp_path), cpu, model).run([x], [expected])
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("reaches", [1, 0])
@pytest.mark.parametrize("cpu", ARM)
def test_the_host_works_between_layers_in_the_stated_memory(cpu, reaches, model, tmp_path, rng):
    a, b = (rng.integers(-2, 3, (40, 40), np.int8) for _ in "ab")
    p = a.astype(np.int32) @ b
    expected = (p + p @ p).astype(np.int8).astype(np.int32) @ b
    systolab.export(tmp_path, "npu", program=HOST_BETWEEN, cpu=cpu)
    assert "#define PROGRAM_HEAP_BYTES 0u" not in (tmp_path / "program.h").read_text()
    image = firmware.link(tmp_path, f"-DBOARD_NPU_REACHES_ALL={reaches}")
    np.testing.assert_array_equal(firmware.System(image, cpu, model).run([a, b], [expected])[0], expected)


def test_commands_that_the_driver_encodes_pass_the_cache_too(model, tmp_path, rng):
    inputs = matmul_inputs(rng, 8, 21, 19)
    source = matmul("?", 21, 19).replace(
        "return %r : tensor<?", "%s = tensor.cast %r : tensor<?x19xi32> to tensor<8x19xi32>\nreturn %s : tensor<8"
    )
    systolab.export(
        tmp_path, "npu", program=source.replace("-> tensor<?x19xi32> {", "-> tensor<8x19xi32> {"), cpu="cortex-a53"
    )
    assert "Only a run can tell the size of DMA memory" in (tmp_path / "README.md").read_text()
    (found,) = firmware.System(firmware.link(tmp_path), "cortex-a53", model).run(inputs, [inputs[2]])
    np.testing.assert_array_equal(found, matmul_result(*inputs))

    with pytest.raises(RuntimeError, match="DMA memory has no room"):
        firmware.System(firmware.link(tmp_path, "-DBOARD_DMA_BYTES=0"), "cortex-a53", model).run(inputs, [inputs[2]])


def test_the_readme_lists_what_the_library_needs(tmp_path):
    floats = tensor([99], "f32")
    source = function({"a": floats}, floats, f"%r = math.tanh %a : {floats}")
    systolab.export(tmp_path, "npu", program=source, cpu="cortex-a53")
    assert re.search(r"^\| the C library \| .*`tanhf`", (tmp_path / "README.md").read_text(), re.MULTILINE)


@slow
@pytest.mark.parametrize("target", ["npu", "tile"])
@pytest.mark.parametrize("cpu", get_args(CpuName))
def test_it_links_for_every_processor(cpu, target, network, tmp_path):
    systolab.export(tmp_path, target, program=network[0], cpu=cpu)
    machine = int.from_bytes(firmware.link(tmp_path).read_bytes()[18:20], "little")
    assert machine == {"cortex-m4": 40, "cortex-a9": 40, "cortex-a53": 183}.get(cpu, 243)
    (row,) = re.findall(r"^\| the C library \| (.*)", (tmp_path / "README.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(?:__aeabi_)?(\w+?)[48]?`", row)) <= {"memcpy", "memmove", "memset", "memclr", "memcmp"}


def run_on_the_chip(folder, settings, x, output_bytes):
    sizes = f"-DINPUT_BYTES={x.nbytes}", f"-DOUTPUT_BYTES={output_bytes}"
    board = "-DBOARD_NPU_REGISTERS=0x80000000u", "-DBOARD_CACHE=VEXRISCV_CACHE"
    files = f"-I{RUNTIME}/soc", Path(__file__).with_name("soc_exit.c"), "-Wl,--wrap=main"
    firmware.link(folder, *sizes, *board, *files).rename(folder / "chip.elf")
    devices = [chip_for(load_target("soc", settings | {"host.max_cycles": 20_000_000}), SILENT).device]
    executable.link(folder / "chip", [], [], devices, "verilator")
    Path("input").write_bytes(x.tobytes())
    executable.execute(folder / "chip", [], devices, "verilator")
    return Path("output").read_bytes()


@slow
def test_rv32im_runs_on_the_chips_rtl(network, folder):
    path, x, expected = network
    settings = {"dim": 2, "scratchpad_kib": 4, "accumulator_kib": 1, "bus_bits": 32}
    systolab.export(folder, "npu", settings=settings, program=path, cpu="rv32im")
    assert run_on_the_chip(folder, settings, x, expected.nbytes) == expected.tobytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"program": matmul(2, 2, 2)}, "say which processor will run the program: --cpu takes rv32im, "),
        ({"program": matmul(2, 2, 2), "cpu": "z80"}, "there is no processor 'z80'"),
        ({"cpu": "rv32im"}, "are for a program, and none was given"),
        ({"program": "missing.onnx", "cpu": "rv32im"}, "missing.onnx"),
    ],
)
def test_a_refusal_writes_nothing(options, message, tmp_path):
    with pytest.raises(InputError, match=message):
        systolab.export(tmp_path / "out", "npu", **options)
    assert not (tmp_path / "out").exists()
