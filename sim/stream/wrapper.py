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
from pathlib import Path
from typing import Any

import pycde
from pycde.circt import ir
from pycde.constructs import Reg, Wire
from pycde.signals import BitsSignal
from pycde.types import Bits
from pydantic import TypeAdapter

from systolab.sim.stream.ports import MOST_REGISTER_WORDS, Hardware, Port

_ADDRESS_BITS = (MOST_REGISTER_WORDS - 1).bit_length()

Signal = Any


def wrapper(name: str, hardware: Hardware) -> Any:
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
            pins = {hardware.clock: self.clk_i.to_bit()}
            pins[hardware.reset] = ~self.rst_ni if hardware.reset_level else self.rst_ni
            pins |= {port: Bits(width)(value) for port, (width, value) in hardware.tied.items()}
            pins |= _registers(self, hardware) | _input_streams(self, hardware)
            pins |= {stream.ready: Wire(Bits(1)) for stream in hardware.outputs}
            results = _instantiate(hardware, pins)

            self.in_ready_o = _joined([results[stream.ready] for stream in hardware.inputs])
            self.out_valid_o = _checked_valids(self, hardware, pins | results)
            beats = [_joined([_widened(results[port.name], port) for port in each.data]) for each in hardware.outputs]
            self.out_data_o = _joined([beat.pad_or_truncate(8 * hardware.out_bytes) for beat in beats])

    return Wrapper


def _registers(ports: Any, hardware: Hardware) -> dict[str, Signal]:
    pins = {}
    for position, register in enumerate(hardware.registers):
        words = []
        for word in range(register.words):
            is_written = ports.reg_write_i & (
                ports.reg_address_i == Bits(_ADDRESS_BITS)(hardware.word_of(position) + word)
            )
            words.append(Reg(Bits(32), ports.clk_i, ~ports.rst_ni, ce=is_written, name=f"{register.name}_{word}"))
            words[-1].assign(ports.reg_data_i)
        pins[register.name] = _narrowed(_joined(words), 0, register)
    return pins


def _input_streams(ports: Any, hardware: Hardware) -> dict[str, Signal]:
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


def _instantiate(hardware: Hardware, pins: dict[str, Signal]) -> dict[str, Signal]:
    """The outputs of the block's own top."""
    widths = {stream.ready: 1 for stream in hardware.inputs}
    for stream in hardware.outputs:
        widths |= {stream.valid: 1} | {port.name: port.count * port.element_bits for port in stream.data}
        widths |= {name: width for name, width in ((stream.last, 1), (stream.keep, stream.keep_offset)) if name}
    return _instance(hardware.top, "i_block", hardware.parameters, pins, widths)


def _checked_valids(ports: Any, hardware: Hardware, block: dict[str, Signal]) -> Signal:
    """Put a checker on each output stream. `block` has the signals at all of the block's ports."""
    beats = _joined([block[each.valid] & block[each.ready] for each in (*hardware.inputs, *hardware.outputs)])
    valids = []
    for k, stream in enumerate(hardware.outputs):
        data = _joined([block[port.name] for port in stream.data])
        last, keep = (block[name] if name else Bits(1)(0) for name in (stream.last, stream.keep))
        sizes = {"DATA_BITS": len(data), "KEEP_BITS": len(keep), "PATIENCE": hardware.patience}
        names = {"VALID": stream.valid, "READY": stream.ready, "DATA": " or ".join(port.name for port in stream.data)}
        names |= {"LAST": stream.last or "", "KEEP": stream.keep or ""}
        pins = {"clk_i": ports.clk_i.to_bit(), "rst_ni": ports.rst_ni, "enable_i": ports.check_i}
        pins |= {"any_beat_i": beats.or_reduce(), "final_i": ports.out_final_i[k], "sink_ready_i": ports.out_ready_i[k]}
        pins |= {"block_valid_i": block[stream.valid], "block_data_i": data, "block_last_i": last, "block_keep_i": keep}
        outputs = {"block_ready_o": 1, "sink_valid_o": 1}
        checker = _instance("stream_checker", f"i_checker_{k}", sizes | names, pins, outputs)
        block[stream.ready].assign(checker["block_ready_o"])
        valids.append(checker["sink_valid_o"])
    return _joined(valids)


def _instance(
    module: str, name: str, parameters: Mapping[str, int | str], pins: dict[str, Signal], outputs: dict[str, int]
) -> dict[str, Signal]:
    """The outputs of a module that CIRCT knows only by its ports."""
    ports = {port: pycde.Input(signal.type) for port, signal in pins.items()}
    ports |= {port: pycde.Output(Bits(width)) for port, width in outputs.items()}
    external = type(pycde.Module)(module, (pycde.Module,), ports)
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


def _joined(parts: Sequence[Signal]) -> Signal:
    """The first part in the lowest bits."""
    return BitsSignal.concat(list(reversed(parts)))


def _narrowed(signal: Signal, byte: int, port: Port) -> Signal:
    return _joined([_bits_at(signal, byte + i * port.element_bytes, port.element_bits) for i in range(port.count)])


def _widened(signal: Signal, port: Port) -> Signal:
    elements = [signal[i * port.element_bits : (i + 1) * port.element_bits] for i in range(port.count)]
    spare = 8 * port.element_bytes - port.element_bits
    tops = [element[port.element_bits - 1] if port.is_signed else Bits(1)(0) for element in elements]
    return _joined([_joined([element, *[top] * spare]) for element, top in zip(elements, tops, strict=True)])


def main(name: str, declaration: str, output: str) -> None:
    hardware = TypeAdapter(Hardware).validate_json(Path(declaration).read_bytes())
    with tempfile.TemporaryDirectory(dir=Path(output).absolute().parent) as scratch:
        system = pycde.System([wrapper(name, hardware)], output_directory=scratch)
        system.compile()
        text = (system.hw_output_dir / "Wrapper.sv").read_text()
    # CIRCT ends most lines with the place in Python that made them, as an absolute path.
    text = re.sub(r"\t//.*", "", text)
    # It also numbers the external modules that have one name and different widths.
    Path(output).write_text(re.sub(r"\b(stream_checker)_\d+ #", r"\1 #", text))


if __name__ == "__main__":
    main(*sys.argv[1:])
