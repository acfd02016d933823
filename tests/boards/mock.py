"""A boot ROM at the far end of a pseudo-terminal, written from docs/board.md. Its "firmware" is a script."""

import os
import select
import struct
import threading
import tty
import zlib

HELLO, WRITE, CLEAR, READ, LOG, RUN = range(6)
_END = b"\xc0"


def framed(data):
    data += struct.pack("<I", zlib.crc32(data))
    return _END + data.replace(b"\xdb", b"\xdb\xdd").replace(_END, b"\xdb\xdc") + _END


def entry(cycles, instructions=0, *, traced=None, entered=False, returned=False, lost=False):
    """`traced` is a channel and its word."""
    channel, data = traced or (0, 0)
    flags = channel | bool(traced) << 5 | entered << 6 | returned << 7 | lost << 10
    return struct.pack("<5I", data, cycles % 2**32, instructions, 0, flags)


class MockBoard:
    """`firmware(board)` yields a cause and a log for each stop. `damage(direction, number, frame)` is the line."""

    def __init__(self, design, firmware, damage=lambda direction, number, frame: frame, last_run=0):
        self.memory, self.requests, self.runs = {}, [], 0
        self._design, self._stops, self._damage, self._last_run = design, firmware(self), damage, last_run
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.port = os.ttyname(self._slave)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._listen)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._thread.join()
        os.close(self._slave)

    def unplug(self):
        self._closing.set()

    def write(self, address, data):
        self.memory.update(enumerate(data, address))

    def read(self, address, count):
        return bytes(self.memory.get(each, 0xA5) for each in range(address, address + count))

    def _listen(self):
        pending, number = b"", 0
        while not self._closing.is_set():
            if select.select([self._master], [], [], 0.02)[0]:
                *frames, pending = (pending + os.read(self._master, 1 << 16)).split(_END)
                for frame in filter(None, frames):
                    number += 1
                    data = (
                        self._damage("request", number, frame).replace(b"\xdb\xdc", _END).replace(b"\xdb\xdd", b"\xdb")
                    )
                    if len(data) >= 20 and data[-4:] == struct.pack("<I", zlib.crc32(data[:-4])):
                        reply = data[:4] + self._serve(*struct.unpack_from("<4I", data), data[16:-4])
                        os.write(self._master, self._damage("reply", number, framed(reply)))
        os.close(self._master)

    def _serve(self, sequence, operation, address, count, payload):
        self.requests.append((sequence, operation))
        if operation == HELLO:
            return struct.pack("<I252s", self._last_run, self._design.encode())
        if operation == READ:
            return self.read(address, count)
        if operation == LOG:
            return b"".join(self._log[address : address + count])
        if operation == RUN:
            if sequence != self._last_run:
                self._last_run, self.runs = sequence, self.runs + 1
                self._cause, self._log = next(self._stops)
            return struct.pack("<4I", self._cause, 0x40, 0x4010_0000, len(self._log))
        self.write(address, payload if operation == WRITE else bytes(count))
        return b""
