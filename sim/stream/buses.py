"""A block's memory-mapped ports: a register port, and AXI4 managers."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

_ADDRESS_BITS, _ID_BITS = 64, 32
_IDS = "arid", "rid", "awid", "bid"


@dataclass(frozen=True)
class Line:
    """One signal of a protocol."""

    name: str
    bits: int
    is_output: bool
    """Whether the block drives it."""
    default: int | None = None
    """What stands in for it if the block lacks it. Without a default it is required."""

    @property
    def widest(self) -> int:
        """Its width at the module that meets the block."""
        return _ADDRESS_BITS if self.name.endswith("addr") else _ID_BITS if self.name in _IDS else self.bits


def _handshake(channel: str, *, is_output: bool) -> list[Line]:
    return [Line(f"{channel}valid", 1, is_output), Line(f"{channel}ready", 1, not is_output)]


@dataclass(frozen=True)
class Bus:
    """What the ports have in common: the names of their signals."""

    pattern: str
    """The name of each port, with `{signal}` or `{SIGNAL}` for the protocol's own name in lower or upper case."""
    _: KW_ONLY
    address_bits: int = 32
    names: Mapping[str, str | None] = field(default_factory=dict)
    """The exceptions to the pattern, by the protocol's name in lower case. None says that the block lacks a signal."""
    protocol: str = ""

    @property
    def lines(self) -> list[Line]:
        raise NotImplementedError

    def port(self, signal: str) -> str | None:
        if not any(line.name == signal and line.bits for line in self.lines):
            return None
        return self.names.get(signal, self.pattern.replace("{signal}", signal).replace("{SIGNAL}", signal.upper()))

    def faults(self) -> Iterator[str]:
        if "{signal}" not in self.pattern and "{SIGNAL}" not in self.pattern:
            yield f"the pattern {self.pattern!r} needs {{signal}} or {{SIGNAL}}, as in 's_axi_{{signal}}'"
        if not 2 <= self.address_bits <= _ADDRESS_BITS:
            yield f"{self.pattern} must have 2 to 64 address_bits"
        known = [line.name for line in self.lines]
        for signal in self.names.keys() - known:
            yield f"{self.pattern} has no signal {signal!r} to rename, only {', '.join(known)}"
        for line in self.lines:
            if line.default is None and not self.port(line.name):
                yield f"{self.pattern} cannot do without {line.name}"


@dataclass(frozen=True, kw_only=True)
class AxiLite(Bus):
    """An AXI4-Lite subordinate with 32 bits of data."""

    protocol: Literal["axi_lite"] = "axi_lite"

    @property
    def lines(self) -> list[Line]:
        return [
            *(line for name in ("aw", "w", "ar", "b", "r") for line in _handshake(name, is_output=name in ("b", "r"))),
            *(Line(name, self.address_bits, False) for name in ("awaddr", "araddr")),
            *(Line("wdata", 32, False), Line("wstrb", 4, False, 0), Line("rdata", 32, True)),
            *(Line(name, 2, True, 0) for name in ("bresp", "rresp")),
        ]


@dataclass(frozen=True, kw_only=True)
class Apb(Bus):
    """An APB completer with 32 bits of data."""

    protocol: Literal["apb"] = "apb"

    @property
    def lines(self) -> list[Line]:
        return [
            *(Line(name, 1, False) for name in ("psel", "penable", "pwrite")),
            *(Line("paddr", self.address_bits, False), Line("pwdata", 32, False), Line("pstrb", 4, False, 0)),
            *(Line("prdata", 32, True), Line("pready", 1, True, 1), Line("pslverr", 1, True, 0)),
        ]


@dataclass(frozen=True, kw_only=True)
class Axi(Bus):
    """An AXI4 manager, through which the block reaches main memory."""

    data_bits: int = 32
    id_bits: int = 0
    reads: bool = True
    writes: bool = True
    protocol: Literal["axi"] = "axi"

    @property
    def lines(self) -> list[Line]:
        return [*self.read_lines, *self.write_lines]

    @property
    def read_lines(self) -> list[Line]:
        data = Line("rdata", self.data_bits, False), Line("rlast", 1, False, 0)
        return [*self._address("ar"), *self._response("r"), *data] if self.reads else []

    @property
    def write_lines(self) -> list[Line]:
        lanes = self.data_bits // 8
        data = Line("wdata", self.data_bits, True), Line("wstrb", lanes, True, 2**lanes - 1), Line("wlast", 1, True, 0)
        lines = [*self._address("aw"), *_handshake("w", is_output=True), *data, *self._response("b")]
        return lines if self.writes else []

    def _address(self, channel: str) -> list[Line]:
        return [
            *_handshake(channel, is_output=True),
            Line(f"{channel}addr", self.address_bits, True),
            Line(f"{channel}len", 8, True, 0),
            Line(f"{channel}size", 3, True, (self.data_bits // 8).bit_length() - 1),
            Line(f"{channel}burst", 2, True, 1),
            Line(f"{channel}id", self.id_bits, True, 0),
        ]

    def _response(self, channel: str) -> list[Line]:
        handshake = Line(f"{channel}valid", 1, False), Line(f"{channel}ready", 1, True, 1)
        return [*handshake, Line(f"{channel}resp", 2, False, 0), Line(f"{channel}id", self.id_bits, False, 0)]

    def faults(self) -> Iterator[str]:
        if self.data_bits not in [8 << power for power in range(8)]:
            yield f"{self.pattern} must have 8, 16, 32 and so on up to 1,024 data_bits, not {self.data_bits}"
        if self.address_bits < 32 or not 0 <= self.id_bits <= _ID_BITS:
            yield f"{self.pattern} must have at least 32 address_bits, and at most 32 id_bits"
        if not self.lines:
            yield f"{self.pattern} must read or write"
        yield from super().faults()
