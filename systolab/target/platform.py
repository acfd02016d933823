"""The processor that a program's host code is compiled for."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Platform:
    """All that vectorization and code generation know of the processor. The names are LLVM's."""

    triple: str
    processor: str
    features: str
    """Such as `+m,+c`."""
    vector_bytes: int
    """The width of the vectors that loops are rewritten for. LLVM splits them if the processor's are narrower."""
    relocation_model: Literal["pic", "static"]
    code_model: Literal["small", "medium"]


VEXRISCV = Platform("riscv32-unknown-elf", "generic-rv32", "+m", 4, "static", "medium")


def native_platform() -> Platform:
    """The machine that systolab runs on. Nothing else in the compiler asks what that is."""
    from llvmlite import binding as llvm  # Imported late, so that reading a target does not load LLVM.

    features = llvm.get_host_cpu_features()
    return Platform(
        triple=llvm.get_default_triple(),
        processor=llvm.get_host_cpu_name(),
        features=features.flatten(),
        vector_bytes=64 if features.get("avx512bw") else 32 if features.get("avx2") else 16,
        relocation_model="pic",
        code_model="small",
    )
