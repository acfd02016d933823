"""What is known not to fit DMA memory is refused while it compiles."""

import re

import pytest

import systolab
from benchmarks.workloads import Matmul
from systolab.device import RUNTIME
from systolab.errors import InputError
from systolab.target.npu import NpuTarget


def test_a_result_beyond_the_limit_is_refused_with_its_place_and_size():
    source = Matmul(24_000, 8, 24_000).source()
    with pytest.raises(InputError, match=r"<string>:6:\d+: error: .* 2,304,000,000 bytes .* limit is 2,147,483,648"):
        systolab.compile(source, "npu", backend="model")
    assert systolab.compile(source, "npu", backend="model", places={"linalg.matmul": "host"}).report.ops


def test_buffers_count_together():
    with pytest.raises(InputError, match=r"1,024,000,000 bytes .* beside 1,280,\d+,\d+ that are in use"):
        systolab.compile(Matmul(16_000, 40_000, 16_000).source(), "npu", backend="model")


def test_a_result_just_within_the_limit_compiles():
    report = systolab.compile(Matmul(23_160, 8, 23_160).source(), "npu", backend="model").report
    assert [op.placement for op in report.ops] == ["accelerator"]


def test_the_limits_are_those_of_the_runtime():
    def defined(file, name):
        return int(re.search(rf"{name} (?:= |UINT32_C\()(\w+)", (RUNTIME / "npu" / file).read_text())[1], 0)

    assert NpuTarget.dma_bytes == defined("simulated/protocol.h", "NPU_DMA_BYTES")
    assert NpuTarget.dma_alignment == defined("simulated/board.c", "ALIGNMENT")
