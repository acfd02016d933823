"""Compiles and links for a processor with no operating system, with zig's Clang and LLD, and picolibc."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from systolab import cache
from systolab.device import RUNTIME
from systolab.toolchain.builder import Builder, Unit
from systolab.toolchain.packages import CROSS_COMPILER
from systolab.toolchain.process import Command
from systolab.toolchain.tools import fetch

_CONFIGURATION = RUNTIME / "soc" / "picolibc"
_FILES_A_COMMAND = 16

_LIBRARY = {
    "libc/ctype": "ctype_ isalnum isalpha isdigit islower isprint isspace isupper isxdigit tolower toupper",
    "libc/errno": "errno",
    "libc/search": "bsearch qsort",
    "libc/stdlib": "abs atof atoi atol atoll div labs ldiv llabs rand random srand srandom",
    "libc/string": "bcmp memchr memcmp strcat strchr strcmp strcpy strlen strncmp strncpy strnlen strrchr strstr",
    "libc/tinystdio": "ato[df]_ryu dtoa_ryu ryu_* fflush filestrput fprintf fputc fputs fwrite printf putchar puts"
    " snprintf sprintf strtod strtol strtoll strtoul strtoull vfprintf vprintf vsnprintf matchcaseprefix",
    "libm/common": "s_* sf_* exp exp2 log log2 pow *_data cosf sinf sincosf math_err_* math_errf_* math_inexact*"
    " signgam",
    "libm/math": "k_* kf_* s_* sf_* sr_* srf_*",
}
"""The parts of picolibc that are built, as patterns for each folder. The firmware has its own heap and `memcpy`."""

_LEFT_OUT = ("s_fma", "sf_fma")
"""picolibc's round twice where there is no FPU. The compiler's runtime has exact ones."""


@dataclass(frozen=True)
class Processor:
    """A bare-metal target, as Clang and zig each name it."""

    clang_flags: tuple[str, ...]
    zig_flags: tuple[str, ...]
    usual_ram: int = 0x8000_0000
    """Where an example puts its image."""


RV32IM = Processor(
    ("--target=riscv32-unknown-elf", "-march=rv32im_zicsr", "-mabi=ilp32", "-mcmodel=medany"),
    ("-target", "riscv32-freestanding-none", "-mcpu=generic_rv32+m"),
    usual_ram=0x4010_0000,
)

PROCESSORS = {
    "rv32im": RV32IM,
    **{
        f"rv64gc{vectors}": Processor(
            ("--target=riscv64-unknown-elf", f"-march=rv64gc{vectors}", "-mabi=lp64d", "-mcmodel=medany"),
            ("-target", "riscv64-freestanding-none", f"-mcpu=baseline_rv64{'+v' * bool(vectors)}", "-mcmodel=medany"),
        )
        for vectors in ("", "v")
    },
    "cortex-m4": Processor(
        ("--target=thumbv7em-none-eabihf", "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"),
        ("-target", "thumb-freestanding-eabihf", "-mcpu=cortex_m4+vfp4d16sp"),
        usual_ram=0x2000_0000,
    ),
    "cortex-a9": Processor(
        ("--target=armv7a-none-eabihf", "-mcpu=cortex-a9", "-mfpu=vfpv3-d16", "-mfloat-abi=hard"),
        ("-target", "arm-freestanding-eabihf", "-mcpu=cortex_a9-neon-d32+vfp3d16"),
        usual_ram=0x10_0000,
    ),
    "cortex-a53": Processor(
        ("--target=aarch64-none-elf", "-mcpu=cortex-a53"),
        ("-target", "aarch64-freestanding-none", "-mcpu=cortex_a53"),
        usual_ram=0x4000_0000,
    ),
}
"""By the names that `platform_named` takes."""


class CrossCompiler:
    def __init__(self, builder: Builder, processor: Processor) -> None:
        self._builder, self._processor = builder, processor
        self._prefix = fetch(CROSS_COMPILER, builder.progress)
        self._zig = str(self._prefix / "ziglang" / "zig")
        self._picolibc = self._prefix / "pythondata_software_picolibc" / "data" / "newlib"

    @cached_property
    def command(self) -> tuple[str, ...]:
        """Clang, with the C library's headers and no others."""
        libc = self._picolibc / "libc"
        headers = _CONFIGURATION, libc / "tinystdio", libc / "include", self._prefix / "ziglang" / "lib" / "include"
        return (
            *(self._zig, "clang", *self._processor.clang_flags, "-nostdinc"),
            *(f"-isystem{folder}" for folder in headers),
            *("-ffunction-sections", "-fdata-sections", "-fno-exceptions", "-fno-asynchronous-unwind-tables"),
        )

    def unit(self, source: Path, flags: tuple[str, ...], include_dirs: tuple[Path, ...]) -> Unit:
        return Unit(source, flags, include_dirs, self._configuration, self.command)

    def merge(self, objects: Sequence[Path]) -> Path:
        """One object from cached ones that were compiled with `-flto`, so that they are inlined into each other."""

        def build(entry: Path) -> None:
            command: Command = [self._zig, "ld.lld", "-r", "--lto-O2", "-o", "merged.o", *objects]
            self._builder.run(command, entry / "link.log", what="optimizing the firmware's drivers")

        entry = cache.folder("objects", "merged", [each.parent.name for each in objects])
        return cache.ensure(entry, build) / "merged.o"

    def link(self, output: Path, inputs: Sequence[str | Path], *, log: Path) -> None:
        """The C library and the compiler's runtime follow `inputs`."""
        # Vectors gain these libraries little, so the two 64-bit RISC-V processors share them.
        own = CrossCompiler(self._builder, PROCESSORS["rv64gc"]) if self._processor == PROCESSORS["rv64gcv"] else self
        libraries = own._c_library(), own._compiler_runtime()
        command = [self._zig, "ld.lld", "--gc-sections", "--error-limit=5", "-o", output, *inputs, *libraries]
        self._builder.run(command, log, what="linking the firmware")

    def archive(self, output: Path, members: Sequence[Path]) -> None:
        self._builder.run([self._zig, "ar", "qcs", output, *members], output.with_name("ar.log"), what="archiving")

    @cached_property
    def _configuration(self) -> str:
        return cache.digest(_CONFIGURATION / "picolibc.h")

    def _c_library(self) -> Path:
        def build(entry: Path) -> None:
            commands = []
            for folder, patterns in _LIBRARY.items():
                found = {file for each in patterns.split() for file in (self._picolibc / folder).glob(f"{each}.c")}
                sources = sorted(str(file) for file in found if file.stem not in _LEFT_OUT)
                # Two folders have files of the same name, so each gets a folder for its objects.
                (objects := self._builder.scratch / folder).mkdir(parents=True, exist_ok=True)
                flags = "-O2", "-w", "-ffp-contract=off", "-fno-builtin", "-D_LIBC", f"-working-directory={objects}"
                includes = [f"-I{self._picolibc / each}" for each in ("libm/common", "libc/locale")]
                for start in range(0, len(sources), _FILES_A_COMMAND):
                    commands.append([*self.command, *flags, *includes, "-c", *sources[start:][:_FILES_A_COMMAND]])
            with self._builder.progress.step("Building the C library for the core"):
                self._builder.run_all(commands, entry, what="compiling picolibc")
                members = [file for folder in _LIBRARY for file in sorted((self._builder.scratch / folder).glob("*.o"))]
                self.archive(entry / "libc.a", members)

        ingredients: cache.Ingredient = [self.command, self._configuration, _LIBRARY, _LEFT_OUT]
        return cache.ensure(cache.folder("libraries", "picolibc", ingredients), build) / "libc.a"

    def _compiler_runtime(self) -> Path:
        """Soft float and 64-bit division."""

        def build(entry: Path) -> None:
            source, scratch = self._prefix / "ziglang" / "lib" / "compiler_rt.zig", self._builder.scratch
            caches = "--cache-dir", str(scratch / "zig"), "--global-cache-dir", str(scratch / "zig")
            flags = "-OReleaseFast", "-fstrip", "-ffunction-sections", "-fdata-sections", "-fno-builtin"
            command = [
                self._zig,
                "build-lib",
                str(source),
                *self._processor.zig_flags,
                *flags,
                "-fno-compiler-rt",
                *caches,
            ]
            with self._builder.progress.step("Building the compiler's runtime for the core"):
                self._builder.run(command, entry / "zig.log", what="compiling compiler_rt")

        entry = cache.folder("libraries", "compiler_rt", [self._zig, self._processor.zig_flags])
        return cache.ensure(entry, build) / "libcompiler_rt.a"
