"""Generates the module `mapped_blocks` with CIRCT: `python -m systolab.sim.mapped.wrapper BUS_BITS BLOCKS.json OUT.sv`.

Whatever blocks it holds, it has one port for the host's accesses, one AXI4 manager, and one line that wakes the host.
Each port of a block meets one of this folder's modules, which converts its protocol and checks it.
"""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from pathlib import Path
from types import SimpleNamespace
from typing import cast

import pycde
from pycde.constructs import Wire
from pycde.types import Bits
from pydantic import TypeAdapter

from systolab.sim.stream import wrapper as streams
from systolab.sim.stream.buses import Bus, Line
from systolab.sim.stream.ports import Hardware
from systolab.sim.stream.wrapper import Ports, Signal, instance, joined

_WATCH_BITS, _ACCESS_BITS, _READER_BITS, _WRITER_REPLY_BITS = 99, 69, 41, 4  # See mapped_pkg.sv.
_HOST = {"ack_o": 1, "data_o": 32, "awaited_o": 1, "wake_o": 1}
_REGISTERS_PAGE = 1  # BLOCK_SHELL_REGISTERS in runtime/mapped/shell.h, in KiB.


@dataclass
class _System:
    """What the blocks' parts share, and what they gather for the fabric and the host."""

    top: Ports
    bus_bytes: int
    readers: list[tuple[Signal, Signal]] = field(default_factory=list)
    """Each is a request, and the wire for its reply."""
    writers: list[tuple[Signal, Signal]] = field(default_factory=list)
    host: list[dict[str, Signal]] = field(default_factory=list)

    @property
    def clocking(self) -> dict[str, Signal]:
        return {"clk_i": self.top.clk_i.to_bit(), "rst_ni": self.top.rst_ni}

    def bundle_bits(self, writes: bool) -> tuple[int, int]:
        """The widths of a request and of its reply."""
        return (9 * self.bus_bytes + 43, _WRITER_REPLY_BITS) if writes else (_READER_BITS, 8 * self.bus_bytes + 3)


class _Block:
    """Instantiates one block, and the parts around it."""

    def __init__(self, system: _System, index: int, name: str, hardware: Hardware) -> None:
        self._system, self._name, self._hardware = system, name, hardware
        self._moving: list[Signal] = []
        self._streaming: list[Signal] = []
        control = hardware.control
        wires = {pin: Wire(Bits(1)) for pin in ("control_ack_i", "interrupt_i", "streaming_i", "moving_i")}
        self._shell = instance(
            "mapped_shell",
            f"i_{name}_shell",
            {
                "NAMES": self._names({"interrupt": hardware.interrupt}),
                "INDEX": index,
                "PATIENCE": hardware.patience,
                "ADDRESS_BITS": control.address_bits if control else 0,
            },
            system.clocking | wires | {"valid_i": system.top.valid_i, "access_i": system.top.access_i},
            _HOST | {"control_valid_o": 1, "write_o": 1, "progress_o": 1, "watch_o": _WATCH_BITS},
        )
        system.host.append(self._shell)

        lines = [(port, line) for bus in hardware.buses for line in bus.lines if (port := bus.port(line.name))]
        self._pins = {port: Wire(Bits(line.bits)) for port, line in lines if not line.is_output}
        outputs = {port: line.bits for port, line in lines if line.is_output}
        self._instantiate(outputs | ({hardware.interrupt: 1} if hardware.interrupt else {}))
        for number, manager in enumerate(hardware.managers):
            for module, own in (("mapped_reader", manager.read_lines), ("mapped_writer", manager.write_lines)):
                if own:
                    names, width = self._port_names(manager), manager.data_bits // 8
                    part = self._mover(
                        module, number, {"NAMES": names, "DATA_BYTES": width}, *self._sides(manager, own)
                    )
                    self._connect(manager, own, part)
        wires["control_ack_i"].assign(self._control(control) if control else Bits(1)(0))
        wires["interrupt_i"].assign(self._pins[hardware.interrupt] if hardware.interrupt else Bits(1)(0))
        wires["streaming_i"].assign(_any(self._streaming))
        wires["moving_i"].assign(_any(self._moving))

    def _instantiate(self, outputs: dict[str, int]) -> None:
        """The block itself, with a source or a drain on each of its streams."""
        hardware, top, shell = self._hardware, self._system.top, self._shell
        inputs = len(hardware.inputs)
        setup = {"write_i": shell["write_o"], "access_i": top.access_i}
        readies, valids = ([Wire(Bits(1)) for _ in each] for each in (hardware.inputs, hardware.outputs))
        beats = [Wire(Bits(8 * hardware.out_bytes)) for _ in hardware.outputs]
        gives = {"busy_o": 1, "valid_o": 1, "data_o": 8 * hardware.in_bytes}
        sources = [
            self._mover(
                "mapped_source", k, {"STREAM": k, "BYTES": hardware.in_bytes}, setup | {"ready_i": ready}, gives
            )
            for k, ready in enumerate(readies)
        ]
        drains = [
            self._mover(
                "mapped_drain",
                k,
                {"STREAM": inputs + k, "BYTES": hardware.out_bytes},
                setup | {"valid_i": valid, "data_i": beat},
                {"busy_o": 1, "ready_o": 1, "final_o": 1},
            )
            for k, (valid, beat) in enumerate(zip(valids, beats, strict=True))
        ]
        self._streaming += [part["busy_o"] for part in (*sources, *drains)]

        address = top.access_i[37:]
        side = SimpleNamespace(
            clk_i=top.clk_i,
            rst_ni=top.rst_ni,
            reg_write_i=shell["write_o"] & (address[10:16] == Bits(6)(_REGISTERS_PAGE)),
            reg_address_i=address[2:10],
            reg_data_i=top.access_i[4:36],
            check_i=shell["watch_o"][_WATCH_BITS - 1],
            in_valid_i=[part["valid_o"] for part in sources],
            in_data_i=joined([part["data_o"] for part in sources]) if sources else None,
            out_ready_i=[part["ready_o"] for part in drains],
            out_final_i=[part["final_o"] for part in drains],
        )
        block = streams.attach(cast(Ports, side), hardware, f"i_{self._name}", self._pins, outputs, shell["progress_o"])
        for wire, signal in zip(
            (*readies, *valids, *beats), (*block.readies, *block.valids, *block.beats), strict=True
        ):
            wire.assign(signal)
        self._pins |= {port: block.pins[port] for port in outputs}

    def _mover(
        self, module: str, number: int, sizes: Mapping[str, int | str], pins: dict[str, Signal], outputs: dict[str, int]
    ) -> dict[str, Signal]:
        """A part that reads or writes main memory."""
        system, writes = self._system, module in ("mapped_writer", "mapped_drain")
        request_bits, reply_bits = system.bundle_bits(writes)
        reply = Wire(Bits(reply_bits))
        part = instance(
            module,
            f"i_{self._name}_{module.removeprefix('mapped_')}_{number}",
            {**sizes, "BUS_BYTES": system.bus_bytes},
            system.clocking | pins | {"watch_i": self._shell["watch_o"], "bus_i": reply},
            outputs | {"moving_o": 1, "bus_o": request_bits},
        )
        (system.writers if writes else system.readers).append((part["bus_o"], reply))
        self._moving.append(part["moving_o"])
        return part

    def _control(self, bus: Bus) -> Signal:
        """Returns what tells the end of an access."""
        system, (pins, outputs) = self._system, self._sides(bus, bus.lines)
        pins |= {"watch_i": self._shell["watch_o"], "valid_i": self._shell["control_valid_o"]}
        part = instance(
            f"mapped_{bus.protocol}",
            f"i_{self._name}_control",
            {"NAMES": self._port_names(bus), "PATIENCE": self._hardware.patience},
            system.clocking | pins | {"access_i": system.top.access_i},
            outputs | {"ack_o": 1, "data_o": 32},
        )
        self._connect(bus, bus.lines, part)
        system.host.append(part)
        return part["ack_o"]

    def _sides(self, bus: Bus, lines: list[Line]) -> tuple[dict[str, Signal], dict[str, int]]:
        """The inputs of the part that meets these lines, and the widths of its outputs."""
        pins = {}
        for line in (line for line in lines if line.is_output):
            port = bus.port(line.name)
            pins[line.name] = (
                self._pins[port].pad_or_truncate(line.widest) if port else Bits(line.widest)(line.default or 0)
            )
        return pins, {line.name: line.widest for line in lines if not line.is_output}

    def _connect(self, bus: Bus, lines: list[Line], part: dict[str, Signal]) -> None:
        for line in lines:
            if not line.is_output and (port := bus.port(line.name)):
                self._pins[port].assign(part[line.name].pad_or_truncate(line.bits))

    def _port_names(self, bus: Bus) -> str:
        return self._names({line.name: bus.port(line.name) for line in bus.lines})

    def _names(self, ports: Mapping[str, str | None]) -> str:
        return "".join(f" {signal}={port}" for signal, port in {"block": self._name, **ports}.items() if port) + " "


def _any(signals: list[Signal]) -> Signal:
    return reduce(or_, signals) if signals else cast(Signal, Bits(1)(0))


def _manager(bus_bits: int) -> tuple[dict[str, int], dict[str, int]]:
    """The widths of the module's inputs and outputs towards main memory."""
    inputs = dict.fromkeys(("awready", "wready", "bvalid", "arready", "rvalid", "rlast"), 1)
    inputs |= {"bresp": 2, "rresp": 2, "rdata": bus_bits}
    outputs = dict.fromkeys(("awvalid", "wvalid", "arvalid", "wlast"), 1)
    outputs |= {"awaddr": 32, "araddr": 32, "awlen": 8, "arlen": 8, "wdata": bus_bits, "wstrb": bus_bits // 8}
    return {f"m_axi_{name}": inputs[name] for name in inputs}, {f"m_axi_{name}": outputs[name] for name in outputs}


def _join_to_memory(system: _System) -> None:
    inputs, outputs = _manager(8 * system.bus_bytes)
    sides = {"readers": system.readers, "writers": system.writers}
    sizes, pins, replies = {"BUS_BYTES": system.bus_bytes}, {name: getattr(system.top, name) for name in inputs}, {}
    for name, parts in sides.items():
        request_bits, reply_bits = system.bundle_bits(name == "writers")
        sizes[name.upper()] = count = max(len(parts), 2)  # The fewest that an arbiter takes.
        pins[f"{name}_i"] = joined(
            [*(request for request, _ in parts), *[Bits(request_bits)(0)] * (count - len(parts))]
        )
        replies[f"{name}_o"] = count * reply_bits
    fabric = instance("mapped_fabric", "i_fabric", sizes, system.clocking | pins, outputs | replies)
    for name, parts in sides.items():
        for k, (_, reply) in enumerate(parts):
            reply.assign(fabric[f"{name}_o"][k * len(reply) : (k + 1) * len(reply)])
    for name in outputs:
        setattr(system.top, name, fabric[name])


def main(bus_bits: str, declaration: str, output: str) -> None:
    blocks = TypeAdapter(dict[str, Hardware]).validate_json(Path(declaration).read_bytes())

    def build(top: Ports) -> None:
        system = _System(top, int(bus_bits) // 8)
        for index, (name, hardware) in enumerate(blocks.items()):
            _Block(system, index, name, hardware)
        _join_to_memory(system)
        for name in _HOST:
            setattr(top, name, _any([part[name] for part in system.host if name in part]))

    inputs, outputs = _manager(int(bus_bits))
    inputs |= {"rst_ni": 1, "valid_i": 1, "access_i": _ACCESS_BITS}
    members = {"clk_i": pycde.Clock(), **{name: pycde.Input(Bits(bits)) for name, bits in inputs.items()}}
    members |= {name: pycde.Output(Bits(bits)) for name, bits in (outputs | _HOST).items()}
    members |= {"module_name": "mapped_blocks", "build": pycde.generator(build)}
    streams.write(type(pycde.Module)("Wrapper", (pycde.Module,), members), Path(output))


if __name__ == "__main__":
    main(*sys.argv[1:])
