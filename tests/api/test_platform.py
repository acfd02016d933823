"""Generated code follows the target's platform, and not the machine that compiles it."""

import re
import struct
from dataclasses import replace

import pytest

from systolab.compiler.compilation import compile_program, import_program
from systolab.compiler.frontends.base import Request
from systolab.target.platform import Platform
from systolab.target.tile import TileTarget

RV32 = Platform("riscv32-unknown-elf", "generic-rv32", "+m", 16, "static", "medium")
MATMUL = """
func.func @main(%a: memref<64x64xf32>, %b: memref<64x64xf32>, %c: memref<64x64xf32>) {
  linalg.matmul ins(%a, %b : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  return
}"""


def compiled_for(chosen):
    class CrossTarget(TileTarget):
        @property
        def platform(self):
            return chosen

    return compile_program(import_program(MATMUL, Request()), CrossTarget(), [])


def test_a_program_compiles_for_riscv32(monkeypatch):
    for question in ("get_host_cpu_name", "get_host_cpu_features", "get_default_triple"):
        monkeypatch.setattr(f"llvmlite.binding.{question}", lambda: pytest.fail("the build machine was asked"))
    code = b"".join(compiled_for(RV32).data)
    assert code[:6] == b"\x7fELF\x01\x01", "32 bits, little-endian"
    assert struct.unpack_from("<HH", code, 16) == (1, 243), "ET_REL and EM_RISCV"


def test_wider_registers_give_wider_vectors():
    def most_lanes(vector_bytes):
        text = compiled_for(replace(RV32, vector_bytes=vector_bytes)).stages["08_llvm.ll"]
        return max(map(int, re.findall(r"<(\d+) x float>", text)))

    assert most_lanes(16) == 2 * most_lanes(8)
