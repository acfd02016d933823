"""Links an exported folder as its README says, and runs an Arm image in an emulator against the npu's C model."""

import ctypes
import re
import shlex
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm64_const, arm_const

from systolab import toolchain
from systolab.device import RUNTIME
from systolab.sim import npu
from systolab.target import load_target
from tests.seed import generator

REGISTERS, RAM_BYTES = 0xA000_0000, 16 << 20
READ, WRITE, AWAIT = 1, 2, 3
STATUS = 0x08
RESET = {0x04: 2, 0x10: 0, 0xA0: 0}
"""Restarts the model, and clears the registers by which the driver sees that it has been used."""


def link(folder, *flags):
    """Runs the README's command, with nothing in reach but the folder and zig."""
    (command,) = re.findall(r"^zig (cc .*)$", (folder / "README.md").read_text(), re.MULTILINE)
    warnings = "-Wall", "-Wextra", "-Werror", "-g0", "-fno-sanitize=all"
    subprocess.run([sys.executable, "-m", "ziglang", *shlex.split(command), *warnings, *flags], cwd=folder, check=True)
    return folder / "image.elf"


def build_model(folder):
    defines = {"SYSTOLAB_DEVICE": "npu", **npu.device(load_target("npu")).defines}
    flags = [*(f"-D{name}={value}" for name, value in defines.items()), f"-I{RUNTIME}/include", f"-I{RUNTIME}/npu"]
    # The model uses a few of the driver's helpers, and the linker drops the rest of it.
    sources = [*(RUNTIME / "npu").glob("model/*.c"), *(RUNTIME / "npu").glob("*.c"), Path(__file__).with_name("bus.c")]
    (folder / "exports").write_text("{ global: attach; systolab_npu_link_call; local: *; };")
    flags += ["-ffunction-sections", f"-Wl,--gc-sections,--version-script={folder / 'exports'}"]
    options = "-shared", "-fPIC", "-ffp-contract=off", "-o", folder / "model.so"
    subprocess.run([toolchain.find("cc").path, *options, *flags, *sources, "-lm"], check=True)
    return ctypes.CDLL(str(folder / "model.so"))


class System:
    """If the image has hooks for a cache, the npu sees only the lines that were cleaned, and the processor sees the
    npu's writes only in those that were invalidated."""

    def __init__(self, image, cpu, model):
        with image.open("rb") as file:
            elf = ELFFile(file)
            self.symbols = {each.name: each["st_value"] for each in elf.get_section_by_name(".symtab").iter_symbols()}
            loaded = [
                (each["sh_addr"], each.data()) for each in elf.iter_sections("SHT_PROGBITS") if each["sh_flags"] & 2
            ]
        self.base, self.model, self.line = min(loaded)[0], model, 64 if cpu == "cortex-a53" else 32
        self.ram = generator(0).integers(0, 256, RAM_BYTES, np.uint8)
        self.bus = self.ram.copy() if self.symbols.get("npu_board_clean") else self.ram
        for address, data in loaded:
            self.ram[address - self.base :][: len(data)] = np.frombuffer(data, np.uint8)
        model.attach(ctypes.c_void_p(self.bus.ctypes.data), self.base, RAM_BYTES)
        for register, value in RESET.items():
            self._call(WRITE, register, value)

        if cpu == "cortex-a53":
            self.core = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM, arm64_const.UC_CPU_ARM64_A53)
            self.arguments, self.pc = (
                (arm64_const.UC_ARM64_REG_X0, arm64_const.UC_ARM64_REG_X1),
                arm64_const.UC_ARM64_REG_PC,
            )
        else:
            kind = arm_const.UC_CPU_ARM_CORTEX_M4 if cpu == "cortex-m4" else arm_const.UC_CPU_ARM_CORTEX_A9
            self.core = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_ARM, kind)
            self.arguments, self.pc = (arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1), arm_const.UC_ARM_REG_PC
        self.thumb = cpu == "cortex-m4"
        self.core.mem_map_ptr(self.base, RAM_BYTES, unicorn.UC_PROT_ALL, self.ram.ctypes.data)
        self.core.mem_map(0xE000_E000, 0x1000)
        self.core.mmio_map(
            REGISTERS, 0x1000, self._read, None, lambda _, at, __, value, ___: self._call(WRITE, at, value), None
        )
        if self.bus is not self.ram:
            self._at("npu_board_clean", lambda *_: self._move(self.ram, self.bus))
            self._at("npu_board_invalidate", lambda *_: self._move(self.bus, self.ram))

    def run(self, inputs, outputs):
        """`inputs` are arrays, and `outputs` arrays of the right types and shapes. Returns the outputs."""

        def fill(*_):
            for index, array in enumerate(inputs):
                self._bytes(f"arg{index}_data", array.nbytes)[:] = np.frombuffer(array.tobytes(), np.uint8)

        self._at("main", fill)
        self._at("image_exit", lambda *_: self.core.emu_stop())
        self._at("npu_board_fail", self._fail)
        floor = self.symbols["image_bss_end"] - self.base
        guard = self.ram[floor:][:1024].copy()
        self.core.emu_start(self.symbols["_start"], 0, timeout=300_000_000)
        assert self.core.reg_read(self.pc) == self.symbols["image_exit"] & ~1
        assert (self.ram[floor:][:1024] == guard).all(), "the stated stack is large enough"
        found = (self._bytes(f"out{index}_data", like.nbytes) for index, like in enumerate(outputs))
        return [data.view(like.dtype).reshape(like.shape) for data, like in zip(found, outputs, strict=True)]

    def _bytes(self, symbol, count):
        return self.ram[self.symbols[symbol] - self.base :][:count]

    def _at(self, symbol, hook):
        address = self.symbols[symbol] & ~1
        self.core.hook_add(unicorn.UC_HOOK_CODE, hook, begin=address, end=address)

    def _fail(self, *_):
        texts = (self.ram[self.core.reg_read(each) - self.base :][:256].tobytes() for each in self.arguments)
        raise RuntimeError(" ".join(text.partition(b"\0")[0].decode() for text in texts))

    def _move(self, source, destination):
        address, count = (self.core.reg_read(each) & 0xFFFF_FFFF for each in self.arguments)
        first, end = address - self.base, address - self.base + count
        lines = slice(first - first % self.line, end + -end % self.line)
        destination[lines] = source[lines]

    def _call(self, opcode, *words):
        reply = ctypes.c_uint32()
        self.model.systolab_npu_link_call(opcode, struct.pack("<2I", *words), 0, ctypes.byref(reply), 0)
        return reply.value

    def _read(self, _, offset, __, ___):
        """The board polls, and the model works only while the host waits for it."""
        if offset == STATUS:
            self._call(AWAIT, 0, 0)
        return self._call(READ, offset, 0)
