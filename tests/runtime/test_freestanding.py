"""The runtime's core builds for a processor with no operating system and no C library's headers."""

import re
import struct
import subprocess
import sys

from systolab.executable.units import CORE, INCLUDE

LIBC = {"memcpy", "memmove", "memset", "strcmp", "ldexp"}
GENERATED = {"systolab_invoke", "systolab_memory_limit"}
COMPILER_RUNTIME = re.compile(r"__[a-z]+[sdt][if]\d?")
"""Soft float and 64-bit arithmetic, such as `__muldf3`, which come with the compiler."""


def test_the_core_needs_only_its_os_header_and_a_little_of_libc(tmp_path):
    defined, needed = set(), set()
    for source in sorted(CORE.rglob("*.c")):
        output = tmp_path / f"{source.stem}.o"
        compiler = [sys.executable, "-m", "ziglang", "cc", "-target", "riscv32-freestanding-none"]
        flags = ["-mcpu=generic_rv32+m", "-std=c11", "-O2", "-Wall", "-Wextra", "-Werror", f"-I{INCLUDE}", f"-I{CORE}"]
        subprocess.run([*compiler, *flags, "-c", source, "-o", output], check=True)
        for name, is_defined in global_symbols(output.read_bytes()):
            (defined if is_defined else needed).add(name)

    os_functions = set(re.findall(r"(systolab_os_\w+)\(", (CORE / "os.h").read_text()))
    external = {name for name in needed - defined if not COMPILER_RUNTIME.fullmatch(name)}
    assert external - LIBC == os_functions | GENERATED
    assert set(re.findall(r"(\w+)\(", (CORE / "libc.h").read_text())) == LIBC


def global_symbols(elf32):
    """The name of each global or weak symbol of an object file, and whether the file defines it."""
    (table,), (count,) = struct.unpack_from("<I", elf32, 32), struct.unpack_from("<H", elf32, 48)
    sections = list(struct.iter_unpack("<10I", elf32[table : table + 40 * count]))
    offset, size, names = next(section[4:7] for section in sections if section[1] == 2)
    for name, _, _, kind, _, section in struct.iter_unpack("<3I2BH", elf32[offset : offset + size]):
        start = sections[names][4] + name
        if kind >> 4:
            yield elf32[start : elf32.index(0, start)].decode(), section != 0
