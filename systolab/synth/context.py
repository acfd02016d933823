"""Prepares an ECP5 netlist for place and route, with a board's pins or out of context.

An accelerator's buses have more wires than a part has pins. So out of context each bit of each port gets a flip-flop
in place of a pin, as it would have inside a larger design, and only the clock keeps its pin. This happens after
synthesis, and nextpnr removes no logic, so what is placed is what was counted.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

from systolab.errors import SynthesisError
from systolab.synth.netlist import Bit, Netlist

_FLIP_FLOP = {"CEMUX": "1 ", "CLKMUX": "CLK", "GSR": "DISABLED", "LSRMUX": "LSR", "REGSET": "RESET"}
_SEPARATOR = "#"


def without_pins(netlist: Netlist, clock: str, sites: Mapping[str, object]) -> dict[str, object]:
    """The JSON for nextpnr, in which every cell is named after its owner, and those in `sites` are fixed there."""
    if clock not in netlist.ports:
        raise SynthesisError(f"{netlist.top} has no port {clock} to take its clock from")
    return _design(netlist, [clock], sites, _port_registers(netlist, clock))


def with_pins(netlist: Netlist, sites: Mapping[str, object]) -> dict[str, object]:
    """The same for a board's top level, whose ports are pins."""
    return _design(netlist, netlist.ports, sites, ())


def _design(
    netlist: Netlist, pins: Iterable[str], sites: Mapping[str, object], added: Iterable[tuple[str, dict[str, object]]]
) -> dict[str, object]:
    # A PLL's loop filter is set by attributes.
    attributes = {c.name: c.fields["attributes"] | {"src": ""} for c in netlist.cells if c.type == "EHXPLLL"}
    attributes |= {name: {"BEL": str(site)} for name, site in sites.items()}
    cells: list[tuple[str, dict[str, object]]]
    cells = [(netlist.owners[c.name], c.fields | {"attributes": attributes.get(c.name, {})}) for c in netlist.cells]
    cells += added
    module = {
        "attributes": {"top": 1},
        "ports": {name: netlist.ports[name] for name in pins},
        "cells": {f"{owner}{_SEPARATOR}{index}": fields for index, (owner, fields) in enumerate(cells)},
        "netnames": {f"{name}{_SEPARATOR}": {"bits": [net]} for net, name in netlist.net_names.items()},
    }
    return {"modules": {netlist.top: module}}


def owner_of(cell: str) -> str:
    """The RTL's name for one of nextpnr's cells, which it may have split and renamed."""
    return cell.partition(_SEPARATOR)[0]


def signal_of(net: str) -> str | None:
    """The RTL's name for one of nextpnr's nets, if it has one."""
    return net.removesuffix(_SEPARATOR) if net.endswith(_SEPARATOR) else None


def _port_registers(netlist: Netlist, clock: str) -> Iterator[tuple[str, dict[str, object]]]:
    nets = [net for cell in netlist.cells for net in cell.nets("output")]
    nets += [bit for port in netlist.ports.values() for bit in port["bits"] if isinstance(bit, int)]
    unused_nets = count(max([*nets, *netlist.net_names]) + 1)

    def flip_flop(data: Bit, output: Bit) -> dict[str, object]:
        connections = {"CLK": netlist.ports[clock]["bits"], "LSR": ["0"], "DI": [data], "Q": [output]}
        directions = {port: "output" if port == "Q" else "input" for port in connections}
        return {
            "type": "TRELLIS_FF",
            "parameters": _FLIP_FLOP,
            "port_directions": directions,
            "connections": connections,
        }

    for name, port in netlist.ports.items():
        for index, bit in enumerate(port["bits"]):
            if name != clock and isinstance(bit, int):
                # An input's register feeds itself, so nothing but its loads decides where it is placed.
                yield f"{name}[{index}]", flip_flop(bit, bit if port["direction"] == "input" else next(unused_nets))
