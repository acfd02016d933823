"""The processor that a program's host code is compiled for."""

from dataclasses import dataclass, replace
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
    abi: str = ""

    @property
    def is_bare_metal(self) -> bool:
        return "-none-" in self.triple or self.triple.endswith("-elf")


CpuName = Literal["rv32im", "rv64gc", "rv64gcv", "cortex-m4", "cortex-a9", "cortex-a53"]

VEXRISCV = Platform("riscv32-unknown-elf", "generic-rv32", "+m", 4, "static", "medium")
_RV64GC = Platform("riscv64-unknown-elf", "generic-rv64", "+m,+a,+f,+d,+c", 8, "static", "medium", "lp64d")


def platform_named(cpu: CpuName, vlen: int) -> Platform:
    """`vlen` is the least width of a RISC-V vector register, in bits."""
    return {
        "rv32im": VEXRISCV,
        "rv64gc": _RV64GC,
        "rv64gcv": replace(_RV64GC, features=f"{_RV64GC.features},+v,+zvl{vlen}b", vector_bytes=vlen // 8),
        "cortex-m4": Platform("thumbv7em-none-eabihf", "cortex-m4", "", 4, "static", "small"),
        # This processor's NEON flushes subnormal floats to zero, and not every Cortex-A9 has it.
        "cortex-a9": Platform("armv7a-none-eabihf", "cortex-a9", "-neon,-d32", 4, "static", "small"),
        "cortex-a53": Platform("aarch64-none-elf", "cortex-a53", "", 16, "static", "small"),
    }[cpu]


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
