"""What keeps large models cheap to compile, without timing anything."""

import tracemalloc

import numpy as np
import onnx
import pytest

import systolab
from benchmarks.models import dense_layers
from examples.networks.quantize import random_image, save_random_network
from systolab.compiler.frontends.base import Request
from systolab.compiler.frontends.onnx.importer import read_graph
from tests.compiler.frontends.onnx.models import in_onnx_runtime


def test_the_importer_does_not_turn_quantized_weights_into_floats(tmp_path):
    onnx.save(dense_layers(8, 1024), path := tmp_path / "model.onnx")
    tracemalloc.start()
    try:
        read_graph(path, Request())
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 3 * path.stat().st_size


def test_layers_that_are_alike_share_their_command_loops(tmp_path):
    onnx.save(dense_layers(12, 512), path := tmp_path / "model.onnx")
    stages = systolab.compile(path, "npu", backend="model", settings={"recorded_commands": 0}).stages
    assert stages["06_systolic_call.mlir"].count("call @npu_matmul") >= 12
    assert 1 <= stages["08_llvm.ll"].count("call void @npu_matmul") <= 3


@pytest.mark.slow
def test_shufflenet_agrees_with_onnx_runtime(tmp_path):
    save_random_network("shufflenet_v2", path := tmp_path / "model.onnx", 64)
    image = random_image(64)
    expected = in_onnx_runtime(path, {"image": image})["logits"]
    step = np.diff(np.unique(expected)).min()
    np.testing.assert_allclose(systolab.compile(path, "npu", backend="model")(image), expected, 0, 1.5 * step)
