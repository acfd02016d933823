"""Runs firmware on the instruction-set simulator rvsim, serves its requests and counts its instructions.

The launcher starts this file as a script, so it imports nothing of systolab. runtime/emulated/protocol.h describes it.
"""

import os
import signal
import struct
import sys
from collections import Counter
from contextlib import suppress
from enum import IntEnum
from pathlib import Path
from typing import BinaryIO, NoReturn

_MEMORY, _STACK_BYTES = 0x4000_0000, 1 << 20  # As in runtime/soc/chip.h.
_LARGEST_FRAME = 1 << 29
_RETURN_ADDRESS, _STORE_ADDRESS, _ARGUMENTS = 1, 5, range(10, 14)
_STORED_REGISTERS, _STORED = range(8, 32), struct.Struct("<24Q")
_REQUEST = struct.Struct("<3q6Q")
_NO_OP, _UNCOUNTED = -1, -2
_ILLEGAL_INSTRUCTION, _VECTOR_LOAD, _VECTOR_STORE, _WHOLE_REGISTERS, _MASK = 2, 0x07, 0x27, 0b01000, 0b01011
_EXECUTABLE, _VECTOR_ARITHMETIC, _AGNOSTIC = 4, 0x57, 0b1100
_TRAPS = {
    1: "a jump to {:#x}, where there is no memory",
    2: "the illegal instruction {:#x}",
    3: "a breakpoint",
    5: "a load from {:#x}, where there is no memory",
    7: "a store to {:#x}, where there is no memory",
    11: "a system call, although there is no system",
}


class _Service(IntEnum):
    START, OPEN, READ, WRITE, CLOSE, CLOCK, EXIT, TRAP = range(8)
    WORK_FOR, ACCOUNT, COUNT, CALL, PUT, GET = range(16, 22)


def _fail(message: str) -> NoReturn:
    sys.exit(f"error: {message}")


def _signed(word: int) -> int:
    return word - (word >> 63 << 64)


def _symbols(image: bytes) -> dict[str, tuple[int, int]]:
    """The address and the size of each."""
    table, count = struct.unpack_from("<40xQ12xH", image)
    sections = list(struct.iter_unpack("<4xI16x2QI20x", image[table : table + 64 * count]))
    _, offset, size, link = next(section for section in sections if section[0] == 2)
    names = image[sections[link][1] :][: sections[link][2]]
    entries = struct.iter_unpack("<I4x2Q", image[offset : offset + size])
    return {names[at : names.index(0, at)].decode(errors="replace"): (value, size) for at, value, size in entries}


def _with_undisturbed_tails(image: bytes) -> bytes:
    """Turns the policies `ta` and `ma` into `tu` and `mu`, which is how many cores implement them.

    With `ta`, rvsim fills a whole group of registers with ones after `vmv.s.x`, which may write only the first.
    """
    table, count = struct.unpack_from("<40xQ12xH", image)
    patched = bytearray(image)
    for flags, at, size in struct.iter_unpack("<8xQ8x2Q24x", image[table : table + 64 * count]):
        end = at + size if flags & _EXECUTABLE else at
        while at < end:
            if image[at] & 0x7F == _VECTOR_ARITHMETIC and image[at + 1] >> 4 & 7 == 7 and image[at + 3] >> 6 != 2:
                # This is vsetvli or vsetivli, and its last byte has the policies.
                patched[at + 3] &= ~_AGNOSTIC
            at += 4 if image[at] & 3 == 3 else 2
    return bytes(patched)


class _Core:
    """An in-order core that retires one instruction at a time, so that it stops exactly where it is told to."""

    def __init__(self, image: bytes, vlen: int, memory_bytes: int, max_cycles: int) -> None:
        import rvsim

        cache = rvsim.Cache("32KB", ways=1, latency=1)
        configuration = rvsim.Config(
            width=1,
            backend=rvsim.Backend.InOrder(),
            branch_predictor=rvsim.BranchPredictor.GShare(),
            l1i=cache,
            l1d=cache,
            l2=None,
            vlen=vlen,
            ram_base=_MEMORY,
            ram_size=memory_bytes + 4096,  # `write` stores whole groups of registers.
        )
        self._simulator = rvsim.Simulator(configuration, elf_data=_with_undisturbed_tails(image))
        self._symbols, self._max_cycles = _symbols(image), max_cycles
        self.registers, self.memory_end = self._simulator.regs, _MEMORY + memory_bytes

    def address_of(self, symbol: str) -> int:
        return self._symbols[symbol][0]

    def place(self, pc: int) -> str:
        names = [name for name, (start, size) in self._symbols.items() if start <= pc < start + size]
        return ", in ".join([f"pc {pc:#x}", *names[:1]])

    def run_to(self, *addresses: int) -> tuple[int, int]:
        """Returns the address that it stopped at, and the instructions that it took."""
        simulator = self._simulator
        before = simulator.instructions_retired
        why, _ = simulator.run_to(pc=list(addresses), cycles=max(self._max_cycles - simulator.cycle, 1))
        if why == "cycles":
            _fail(
                f"the program has not ended after {self._max_cycles} cycles, and is at {self.place(simulator.pc)};"
                " host.max_cycles sets this limit"
            )
        if why != "pc":
            _fail(f"the core stopped at {self.place(simulator.pc)}")
        return simulator.pc, simulator.instructions_retired - before

    def jump(self, address: int) -> None:
        """This also makes the core see the registers that were written."""
        self._simulator.pc = address

    def read(self, address: int, count: int) -> bytes:
        if count and not _MEMORY <= address <= self.memory_end - count:
            _fail(f"a request of the firmware names {count} bytes at {address:#x}, outside main memory")
        return bytes(self._simulator.read_phys_bytes(address, count)) if count else b""

    def text(self, address: int) -> bytes:
        return self.read(address, min(4096, self.memory_end - address)).partition(b"\0")[0]

    def write(self, address: int, data: bytes) -> None:
        """Has the firmware store the parts that differ from what is there."""
        if self.read(address, len(data)) == data:
            return
        start, step = address - address % 8, _STORED.size
        old = bytes(self._simulator.read_phys_bytes(start, -((start - address - len(data)) // step) * step))
        new = old[: address - start] + data + old[address - start + len(data) :]
        saved = [self.registers[number] for number in range(32)]
        for offset in range(0, len(new), step):
            if new[offset : offset + step] != old[offset : offset + step]:
                for number, word in zip(_STORED_REGISTERS, _STORED.unpack_from(new, offset), strict=True):
                    self.registers[number] = word
                self.registers[_STORE_ADDRESS] = start + offset
                self.jump(self.address_of("emulator_store"))
                self.run_to(self.address_of("emulator_stored"))
        for number in (_STORE_ADDRESS, *_STORED_REGISTERS):
            self.registers[number] = saved[number]

    def repeat_refused(self) -> bool:
        """At the trap handler: runs the instruction again and goes on, if the simulator was wrong to refuse it.

        Loads and stores of whole registers and of masks ignore LMUL, but rvsim aligns their register to it.
        """
        if self._simulator.csrs["mcause"] != _ILLEGAL_INSTRUCTION or "emulator_slot" not in self._symbols:
            return False
        pc = self._simulator.csrs["mepc"]
        word = int.from_bytes(self.read(pc, 4), "little")
        is_vector = word & 0x7F in (_VECTOR_LOAD, _VECTOR_STORE) and word >> 12 & 7 in (0, 5, 6, 7)
        if not is_vector or word >> 25 & 0xF != 1 or (kind := word >> 20 & 31) not in (_WHOLE_REGISTERS, _MASK):
            return False
        saved = {number: self.registers[number] for number in range(5, 10)}
        address = self.registers[word >> 15 & 31]
        # The address moves to x6, and a mask becomes plain bytes.
        word = word & ~(31 << 15 | (kind == _MASK) * 31 << 20) | 6 << 15
        self.write(self.address_of("emulator_slot"), word.to_bytes(4, "little"))
        self.registers[5], self.registers[6] = int(kind == _WHOLE_REGISTERS), address
        self.jump(self.address_of("emulator_repeat"))
        stopped_at, _ = self.run_to(self.address_of("emulator_repeated"), trap := self.address_of("systolab_trap"))
        if stopped_at == trap:
            return False
        for number, value in saved.items():
            self.registers[number] = value
        self.jump(pc + 4)
        return True


class _Run:
    """Instructions count only inside the program's entry, for the operation that the firmware named last."""

    def __init__(self, core: _Core, hertz: float, requests: BinaryIO, replies: BinaryIO, arguments: list[str]) -> None:
        self._core, self._hertz, self._arguments = core, hertz, arguments
        self._requests, self._replies = requests, replies
        self._files: dict[int, BinaryIO] = {1: sys.stdout.buffer, 2: sys.stderr.buffer}
        self._op, self._retired = _NO_OP, 0
        self._instructions: Counter[int] = Counter()

    def run(self) -> NoReturn:
        core = self._core
        entry, serves, trap = map(core.address_of, ("systolab_entry", "emulator_serves", "systolab_trap"))
        returns_to = None
        while True:
            pc, instructions = core.run_to(serves, trap, returns_to or entry)
            instructions += pc == trap and core.repeat_refused()
            self._retired += instructions
            self._instructions[self._op if returns_to else _UNCOUNTED] += instructions
            if pc == trap:
                continue
            if pc != serves:
                returns_to = None if returns_to else core.registers[_RETURN_ADDRESS]
                continue
            result = self._serve(*(core.registers[number] for number in _ARGUMENTS))
            core.registers[_ARGUMENTS[0]] = result % 2**64
            core.jump(core.registers[_RETURN_ADDRESS])

    def _serve(self, service: int, first: int, second: int, third: int) -> int:
        core = self._core
        match service:
            case _Service.WORK_FOR:
                self._work_for(_signed(first))
            case _Service.ACCOUNT:
                self._work_for(_signed(first))
                self._send(service, self._op, _signed(second))
            case _Service.COUNT | _Service.CALL | _Service.PUT | _Service.GET:
                self._pass_on(first)
            case _Service.START:
                text = b"".join(os.fsencode(argument) + b"\0" for argument in self._arguments)
                if len(text) >= second:
                    _fail(f"the arguments have more than {second} bytes")
                core.write(first, text)
                return core.memory_end
            case _Service.OPEN | _Service.READ | _Service.WRITE | _Service.CLOSE:
                with suppress(OSError, KeyError):
                    return self._use_file(service, first, second, third)
                return -1
            case _Service.CLOCK:
                core.write(first, struct.pack("<d", self._retired / self._hertz))
            case _Service.EXIT:
                del self._instructions[_UNCOUNTED]
                for op, count in (+self._instructions).items():
                    self._send(_Service.COUNT, op, count, b"host", b"host_instructions")
                self._requests.close()
                sys.exit(first & 0xFF)
            case _Service.TRAP:
                self._trap(*(word & 0xFFFF_FFFF for word in (first, second, third)))
            case _:
                _fail(f"the firmware asks for the unknown service {service}")
        return 0

    def _work_for(self, op: int) -> None:
        """The entry's prologue goes to its first operation."""
        if self._op == _NO_OP and op != _UNCOUNTED:
            self._instructions[op] += self._instructions.pop(_NO_OP, 0)
        self._op = op

    def _use_file(self, service: int, first: int, second: int, third: int) -> int:
        if service == _Service.OPEN:
            file: BinaryIO = Path(os.fsdecode(self._core.text(first))).open("wb" if second else "rb")  # noqa: SIM115
            self._files[file.fileno()] = file
            return file.fileno()
        if service == _Service.READ:
            self._core.write(second, data := self._files[first].read(third))
            return 0 if len(data) == third else -1
        if service == _Service.WRITE:
            self._files[first].write(self._core.read(second, third))
            self._files[first].flush()
        else:
            self._files.pop(first).close()
        return 0

    def _pass_on(self, address: int) -> None:
        read = self._core.read
        service, first, second, device, name_bytes, data, data_bytes, reply, reply_bytes = _REQUEST.unpack(
            read(address, _REQUEST.size)
        )
        self._send(service, first, second, read(device, name_bytes), read(data, data_bytes), reply_bytes)
        if len(answer := self._replies.read(reply_bytes)) < reply_bytes:
            sys.exit(1)  # The launcher has failed, and has said why.
        self._core.write(reply, answer)

    def _send(
        self, service: int, first: int, second: int, device: bytes = b"", data: bytes = b"", reply_bytes: int = 0
    ) -> None:
        self._requests.write(
            _REQUEST.pack(service, first, second, 0, len(device), 0, len(data), 0, reply_bytes) + device + data
        )
        if reply_bytes or service == _Service.ACCOUNT:
            self._requests.flush()

    def _trap(self, cause: int, pc: int, value: int) -> NoReturn:
        if cause in (5, 7) and 0 < _MEMORY - value < _LARGEST_FRAME:
            _fail(f"the stack overflowed its {_STACK_BYTES >> 10} KiB, near {self._core.place(pc)}")
        what = _TRAPS.get(cause, f"mcause is {cause:#x} and mtval {{:#x}}").format(value)
        _fail(f"trap: {what}, at {self._core.place(pc)}")


def main() -> None:
    package, vlen, memory_bytes, max_cycles, hertz, image, pipes, *arguments = sys.argv[1:]
    sys.path.insert(0, package)
    for number in (signal.SIGINT, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    core = _Core(Path(image).read_bytes(), int(vlen), int(memory_bytes), int(max_cycles))
    requests, replies = map(int, pipes.split(","))
    _Run(core, float(hertz), os.fdopen(requests, "wb"), os.fdopen(replies, "rb"), arguments).run()


if __name__ == "__main__":
    main()
