"""The `cocotb` backend of every block: serves the socket from `stream_bench.sv`. See runtime/stream/protocol.h."""

import struct
from itertools import accumulate
from typing import Any

import cocotb

from systolab.sim.server import expect_length, serve

CALL = 1


class Bench:
    def __init__(self, dut: Any) -> None:
        self._dut = dut
        self._inputs, self._outputs, self._words, self._piece_beats = (
            int(parameter.value) for parameter in (dut.INPUTS, dut.OUTPUTS, dut.WORDS, dut.PIECE_BEATS)
        )
        self._in_bytes = len(dut.in_pieces_i) // (8 * self._inputs * self._piece_beats)
        self._out_bytes = len(dut.out_pieces_o) // (8 * self._outputs * self._piece_beats)
        self._counts = struct.Struct(f"<{self._inputs + self._outputs}I")
        self._request = 0
        dut.request_i.value = self._request

    async def call(self, payload: bytes) -> bytes:
        dut = self._dut
        beats = self._counts.unpack_from(payload, 4)
        lengths = [4, self._counts.size, 4 * self._words, *(n * self._in_bytes for n in beats[: self._inputs])]
        expect_length(payload, sum(lengths))
        ends = accumulate(lengths)
        pauses, counts, words, *inputs = (payload[end - n : end] for n, end in zip(lengths, ends, strict=True))
        outputs = [bytearray(n * self._out_bytes) for n in beats[self._inputs :]]
        moved = (0,) * len(beats)
        if not words and not any(beats):
            return bytes(8 + self._counts.size)

        for port, value in ((dut.pauses_i, pauses), (dut.beats_i, counts), (dut.words_i, words)):
            port.value = int.from_bytes(value, "little")
        self._request ^= 1
        dut.request_i.value = self._request
        self._offer(inputs, moved)
        while dut.reply_o.value != self._request:
            await dut.wake_o.value_change
            moved = self._counts.unpack(_bytes_of(dut.moved_o))
            self._offer(inputs, moved)
            self._collect(outputs, moved[self._inputs :])
        return b"".join([_bytes_of(dut.cycles_o), self._counts.pack(*moved), *outputs])

    def _offer(self, inputs: list[bytes], moved: tuple[int, ...]) -> None:
        """Give each input the piece that holds its next beat."""
        size = self._piece_beats * self._in_bytes
        starts = (count // self._piece_beats * size for count in moved)
        pieces = (data[start : start + size].ljust(size, b"\0") for data, start in zip(inputs, starts, strict=False))
        self._dut.in_pieces_i.value = int.from_bytes(b"".join(pieces), "little")

    def _collect(self, outputs: list[bytearray], moved: tuple[int, ...]) -> None:
        """Take from each output the piece that holds its latest beat, as far as it is filled."""
        size, pieces = self._piece_beats * self._out_bytes, _bytes_of(self._dut.out_pieces_o)
        for k, (data, count) in enumerate(zip(outputs, moved, strict=True)):
            start, end = max(count - 1, 0) // self._piece_beats * size, count * self._out_bytes
            data[start:end] = pieces[k * size : k * size + end - start]


def _bytes_of(port: Any) -> bytes:
    return int(port.value).to_bytes(len(port) // 8, "little")


@cocotb.test()
async def serve_calls(dut: Any) -> None:
    await serve(dut, {CALL: Bench(dut).call})
