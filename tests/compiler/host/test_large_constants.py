"""Large constants reach the executable as raw bytes, beside the LLVM IR."""

import subprocess
import sys

import numpy as np
import pytest
from llvmlite import binding as llvm

import systolab
from systolab.compiler.host.codegen import constant_pool, elf
from systolab.compiler.stages import CONSTANTS
from systolab.errors import InputError
from systolab.signature import dtype_named

COUNT = 70_001
DTYPES = {"i8": "int8", "i32": "int32", "f32": "float32", "bf16": "bfloat16"}


def returning(arrays, resource=False):
    """A program whose results are these constants, which are given by their element types."""
    kinds = [f"tensor<{array.size}x{element}>" for element, array in arrays.items()]
    digits = [array.tobytes().hex() for array in arrays.values()]
    values = [f"dense_resource<r{i}>" if resource else f'dense<"0x{each}">' for i, each in enumerate(digits)]
    lines = [f"%c{i} = arith.constant {values[i]} : {kind}" for i, kind in enumerate(kinds)]
    lines += [f"return {', '.join(f'%c{i}' for i in range(len(kinds)))} : {', '.join(kinds)}"]
    blobs = ", ".join(f'r{i}: "0x04000000{each}"' for i, each in enumerate(digits))
    trailer = f"{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}" if resource else ""
    return "\n".join([f"func.func @f() -> ({', '.join(kinds)}) {{", *lines, "}", trailer])


@pytest.fixture
def arrays(rng):
    return {element: rng.uniform(-99, 99, COUNT).astype(dtype_named(name)) for element, name in DTYPES.items()}


@pytest.mark.parametrize("resource", [False, True], ids=["dense", "dense_resource"])
def test_they_bypass_the_text_and_survive_a_folder(arrays, resource, tmp_path):
    program = systolab.compile(returning(arrays, resource), backend="cpu")
    assert len(program.stages["08_llvm.ll"]) < COUNT
    program.save(tmp_path / "saved")
    loaded = systolab.load(tmp_path / "saved")
    loaded.dump(tmp_path / "again")
    pool = (tmp_path / "again" / CONSTANTS).read_bytes()
    for result, array in zip(loaded(), arrays.values(), strict=True):
        assert result.tobytes() == array.tobytes()
        assert pool.index(array.tobytes()) % constant_pool.ALIGNMENT == 0
    assert [name for name, text in program.stages.items() if loaded.stages[name] != text] == []


@pytest.mark.parametrize("target", ["npu", "tile"])
def test_an_accelerator_multiplies_by_them(target, rng):
    a, weights = (rng.integers(-128, 128, shape, np.int8) for shape in ((3, 67), (67, 301)))
    source = f"""func.func @f(%a: tensor<3x67xi8>, %c: tensor<3x301xi32>) -> tensor<3x301xi32> {{
      %w = arith.constant dense<"0x{weights.tobytes().hex()}"> : tensor<67x301xi8>
      %r = linalg.matmul ins(%a, %w : tensor<3x67xi8>, tensor<67x301xi8>)
                         outs(%c : tensor<3x301xi32>) -> tensor<3x301xi32>
      return %r : tensor<3x301xi32>
    }}"""
    program = systolab.compile(source, target, backend="model")
    assert f"@{constant_pool.SYMBOL} = external" in program.stages["08_llvm.ll"]
    np.testing.assert_array_equal(program(a, np.zeros((3, 301), np.int32)), a.astype(np.int32) @ weights)


def test_a_large_global_that_is_written_stays_writable(rng):
    values, kind = rng.integers(0, 99, 2048, np.int32), "memref<2048xi32>"
    source = f"""memref.global "private" @g : {kind} = dense<{values.tolist()}>
    func.func @f(%i: index, %j: index, %x: i32) -> i32 {{
      %g = memref.get_global @g : {kind}
      memref.store %x, %g[%i] : {kind}
      %y = memref.load %g[%j] : {kind}
      return %y : i32
    }}"""
    program = systolab.compile(source, backend="cpu")
    assert (program(5, 5, -1), program(5, 2047, -1)) == (-1, values[2047])


def test_more_than_code_can_address_is_refused(arrays, monkeypatch):
    monkeypatch.setattr(constant_pool, "_MOST_BYTES", 10 * COUNT)
    with pytest.raises(InputError, match=r"<string>:\d:\d+: error: with this one the program's constants have"):
        systolab.compile(returning(arrays), backend="cpu")


@pytest.mark.parametrize("processor", ["riscv32", "riscv64"])
def test_the_pool_links_for_another_processor(processor, rng, tmp_path):
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(f"{processor}-unknown-elf").create_target_machine(codemodel="medium")
    text = "@pool = external hidden constant [5000 x i8]\ndefine ptr @_start() { ret ptr @pool }"
    data = rng.bytes(5000)
    pieces = elf.with_data(machine.emit_object(llvm.parse_assembly(text)), "pool", [data[:7], data[7:]], 1024)
    (tmp_path / "in.o").write_bytes(b"".join(pieces))
    (tmp_path / "image.ld").write_text(
        "SECTIONS { .text 0 : { *(.text) } .rodata : { *(.rodata*) } } "
        'ASSERT(pool == 1024, "the symbol is not at the data")'
    )
    command = [sys.executable, "-m", "ziglang", "ld.lld", "-T", "image.ld", "--oformat=binary", "in.o", "-o", "image"]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert (tmp_path / "image").read_bytes()[1024:6024] == data
