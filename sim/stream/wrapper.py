"""Generates a block's wrapper with CIRCT: `python -m systolab.sim.stream.wrapper NAME HARDWARE.json OUTPUT.sv`.

The wrapper gives every block the same ports: a bus that writes one 32-bit register word a cycle, and the input and
output streams side by side, stream `k` in bit `k` of each handshake and in slot `k` of the data. Each
output stream passes through a `stream_checker`, which `check_i` turns on and `out_final_i` tells of a call's end.

It runs as a process of its own, since PyCDE brings a second copy of MLIR and takes a second to load.
"""

import re
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, cast

import pycde
from pycde.circt import ir
from pycde.constructs import Reg, Wire
from pycde.signals import BitsSignal
from pycde.types import Bits
from pydantic import TypeAdapter

from systolab.sim.stream.ports import MOST_REGISTER_WORDS, Hardware, Port

_ADDRESS_BITS = (MOST_REGISTER_WORDS - 1).bit_length()
_EXTERNAL = "_is_external"


class Signal(Protocol):
    """What is used of PyCDE's signals and wires, which have no annotations."""

    type: object

    def __len__(self) -> int: ...
    def __getitem__(self, bits: int | slice) -> "Signal": ...
    def __and__(self, other: object) -> "Signal": ...
    def __or__(self, other: object) -> "Signal": ...
    def __invert__(self) -> "Signal": ...
    def to_bit(self) -> "Signal": ...
    def or_reduce(self) -> "Signal": ...
    def pad_or_truncate(self, bits: int) -> "Signal": ...
    def assign(self, value: "Signal") -> None: ...


class Ports(Protocol):
    """A module's inputs, as attributes."""

    def __getattr__(self, name: str) -> Signal: ...


def wrapper(name: str, hardware: Hardware) -> type:
    inputs, outputs = len(hardware.inputs), len(hardware.outputs)

    class Wrapper(pycde.Module):
        module_name = name
        clk_i = pycde.Clock()
        rst_ni = pycde.Input(Bits(1))
        reg_write_i = pycde.Input(Bits(1))
        reg_address_i = pycde.Input(Bits(_ADDRESS_BITS))
        reg_data_i = pycde.Input(Bits(32))
        check_i = pycde.Input(Bits(1))
        out_final_i = pycde.Input(Bits(outputs))
        in_valid_i = pycde.Input(Bits(inputs))
        in_ready_o = pycde.Output(Bits(inputs))
        in_data_i = pycde.Input(Bits(inputs * 8 * hardware.in_bytes))
        out_valid_o = pycde.Output(Bits(outputs))
        out_ready_i = pycde.Input(Bits(outputs))
        out_data_o = pycde.Output(Bits(outputs * 8 * hardware.out_bytes))

        @pycde.generator  # type: ignore[untyped-decorator]
        def build(self) -> None:
            block = attach(cast(Ports, self), hardware, "i_block", {}, {}, Bits(1)(0))
            self.in_ready_o, self.out_valid_o, self.out_data_o = map(joined, (block.readies, block.valids, block.beats))

    return Wrapper


@dataclass(frozen=True)
class Attached:
    """The outputs of a block that has been instantiated."""

    pins: dict[str, Signal]
    readies: list[Signal]
    """Of the input streams. The other two lists are of the output streams, behind their checkers."""
    valids: list[Signal]
    beats: list[Signal]


def attach(
    ports: Ports, hardware: Hardware, name: str, pins: dict[str, Signal], outputs: dict[str, int], moves: Signal
) -> Attached:
    """`ports` has the wrapper's inputs. The last three arguments are for the block's other ports: the signals for its
    inputs, the widths of its outputs, and whether a beat passes on one of them."""
    pins = pins | {hardware.clock: ports.clk_i.to_bit()}
    pins[hardware.reset] = ~ports.rst_ni if hardware.reset_level else ports.rst_ni
    pins |= {port: Bits(width)(value) for port, (width, value) in hardware.tied.items()}
    pins |= _registers(ports, hardware) | _input_streams(ports, hardware)
    pins |= {stream.ready: Wire(Bits(1)) for stream in hardware.outputs}
    results = instance(hardware.top, name, hardware.parameters, pins, outputs | _stream_outputs(hardware))
    beats = [joined([_widened(results[port.name], port) for port in each.data]) for each in hardware.outputs]
    return Attached(
        results,
        [results[stream.ready] for stream in hardware.inputs],
        _checked_valids(ports, hardware, name, pins | results, moves),
        [beat.pad_or_truncate(8 * hardware.out_bytes) for beat in beats],
    )


def _registers(ports: Ports, hardware: Hardware) -> dict[str, Signal]:
    pins = {}
    for position, register in enumerate(hardware.registers):
        words = []
        for word in range(register.words):
            is_written = ports.reg_write_i & (
                ports.reg_address_i == Bits(_ADDRESS_BITS)(hardware.word_of(position) + word)
            )
            words.append(Reg(Bits(32), ports.clk_i, ~ports.rst_ni, ce=is_written, name=f"{register.name}_{word}"))
            words[-1].assign(ports.reg_data_i)
        pins[register.name] = _narrowed(joined(words), 0, register)
    return pins


def _input_streams(ports: Ports, hardware: Hardware) -> dict[str, Signal]:
    pins = {}
    for k, stream in enumerate(hardware.inputs):
        slot = k * hardware.in_bytes
        pins[stream.valid] = ports.in_valid_i[k]
        for position, port in enumerate(stream.data):
            pins[port.name] = _narrowed(ports.in_data_i, slot + stream.offset_of(position), port)
        if stream.keep:
            pins[stream.keep] = _bits_at(ports.in_data_i, slot + stream.keep_offset, stream.keep_offset)
        if stream.last:
            pins[stream.last] = _bits_at(ports.in_data_i, slot + stream.last_offset, 1)
    return pins


def _stream_outputs(hardware: Hardware) -> dict[str, int]:
    widths = {stream.ready: 1 for stream in hardware.inputs}
    for stream in hardware.outputs:
        widths |= {stream.valid: 1} | {port.name: port.count * port.element_bits for port in stream.data}
        widths |= {name: width for name, width in ((stream.last, 1), (stream.keep, stream.keep_offset)) if name}
    return widths


def _checked_valids(
    ports: Ports, hardware: Hardware, label: str, block: dict[str, Signal], moves: Signal
) -> list[Signal]:
    """Put a checker on each output stream. `block` has the signals at all of the block's ports."""
    beats = joined([moves, *(block[each.valid] & block[each.ready] for each in (*hardware.inputs, *hardware.outputs))])
    valids = []
    for k, stream in enumerate(hardware.outputs):
        data = joined([block[port.name] for port in stream.data])
        last, keep = (block[name] if name else Bits(1)(0) for name in (stream.last, stream.keep))
        sizes = {"DATA_BITS": len(data), "KEEP_BITS": len(keep), "PATIENCE": hardware.patience}
        names = {"VALID": stream.valid, "READY": stream.ready, "DATA": " or ".join(port.name for port in stream.data)}
        names |= {"LAST": stream.last or "", "KEEP": stream.keep or ""}
        pins = {"clk_i": ports.clk_i.to_bit(), "rst_ni": ports.rst_ni, "enable_i": ports.check_i}
        pins |= {"any_beat_i": beats.or_reduce(), "final_i": ports.out_final_i[k], "sink_ready_i": ports.out_ready_i[k]}
        pins |= {"block_valid_i": block[stream.valid], "block_data_i": data, "block_last_i": last, "block_keep_i": keep}
        outputs = {"block_ready_o": 1, "sink_valid_o": 1}
        checker = instance("stream_checker", f"{label}_checker_{k}", sizes | names, pins, outputs)
        block[stream.ready].assign(checker["block_ready_o"])
        valids.append(checker["sink_valid_o"])
    return valids


def instance(
    module: str, name: str, parameters: Mapping[str, int | str], pins: dict[str, Signal], outputs: dict[str, int]
) -> dict[str, Signal]:
    """The outputs of a module that CIRCT knows only by its ports."""
    ports = {port: pycde.Input(signal.type) for port, signal in pins.items()}
    ports |= {port: pycde.Output(Bits(width)) for port, width in outputs.items()}
    external = type(pycde.Module)(module + _EXTERNAL, (pycde.Module,), ports)
    if parameters:
        integer = ir.IntegerType.get_signless(32)
        values = {
            key: ir.StringAttr.get(value) if isinstance(value, str) else ir.IntegerAttr.get(integer, value)
            for key, value in parameters.items()
        }
        # As `pycde.modparams` does, which needs the names in advance.
        external._builder.parameters = ir.DictAttr.get(values)
    return dict(external(instance_name=name, **pins).outputs())


def _bits_at(signal: Signal, byte: int, count: int) -> Signal:
    return signal[8 * byte : 8 * byte + count]


def joined(parts: Sequence[Signal]) -> Signal:
    """The first part in the lowest bits."""
    return cast(Signal, BitsSignal.concat(list(reversed(parts))))


def _narrowed(signal: Signal, byte: int, port: Port) -> Signal:
    return joined([_bits_at(signal, byte + i * port.element_bytes, port.element_bits) for i in range(port.count)])


def _widened(signal: Signal, port: Port) -> Signal:
    elements = [signal[i * port.element_bits : (i + 1) * port.element_bits] for i in range(port.count)]
    spare = 8 * port.element_bytes - port.element_bits
    tops = [element[port.element_bits - 1] if port.is_signed else Bits(1)(0) for element in elements]
    return joined([joined([element, *[top] * spare]) for element, top in zip(elements, tops, strict=True)])


def write(module: type, output: Path) -> None:
    """`module` is a class of the name `Wrapper`."""
    with tempfile.TemporaryDirectory(dir=output.absolute().parent) as scratch:
        system = pycde.System([module], output_directory=scratch)
        system.compile()
        text = (system.hw_output_dir / "Wrapper.sv").read_text()
    # CIRCT ends most lines with the place in Python that made them, as an absolute path.
    text = re.sub(r"\t//.*", "", text)
    # It also numbers the external modules that have one name and different widths.
    output.write_text(re.sub(rf"{_EXTERNAL}(_\d+)?\b", "", text))


def main(name: str, declaration: str, output: str) -> None:
    write(wrapper(name, TypeAdapter(Hardware).validate_json(Path(declaration).read_bytes())), Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
