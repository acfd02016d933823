"""A block's ports, declared once. The wrapper, the C header and the layout of a beat all follow from them."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from systolab.sim.stream.buses import Apb, Axi, AxiLite, Bus

MOST_STREAMS = 8
MOST_MANAGERS = 8
MOST_BEAT_BYTES = 256
MOST_REGISTER_WORDS = 256
WORD_BYTES = 4


@dataclass(frozen=True)
class Port:
    """A port that carries `count` integers, the first in its lowest bits. C knows it by the same name."""

    name: str
    dtype: str
    """How C holds each integer: `int8` to `int64`, or `uint8` to `uint64`."""
    count: int = 1
    bits: int | None = None
    """The width of each in the RTL, if that is less. Inputs are cut to it, and outputs extended from it."""

    @property
    def is_signed(self) -> bool:
        return self.dtype.startswith("int")

    @property
    def element_bytes(self) -> int:
        return int(self.dtype.partition("int")[2]) // 8

    @property
    def element_bits(self) -> int:
        return self.bits or 8 * self.element_bytes

    @property
    def bytes(self) -> int:
        return self.count * self.element_bytes

    @property
    def words(self) -> int:
        return -(-self.bytes // WORD_BYTES)


@dataclass(frozen=True)
class Stream:
    """Ports that move together: a beat passes at each rising edge that finds `valid` and `ready` high."""

    valid: str
    ready: str
    data: Sequence[Port]
    last: str | None = None
    """High on a call's last beat."""
    keep: str | None = None
    """A bit for each byte of the one data port, low for those that fill up the last beat."""

    @staticmethod
    def axi(prefix: str, dtype: str, count: int = 1, *, last: bool = False, keep: bool = False) -> "Stream":
        """An AXI-Stream whose ports are `PREFIX_tvalid`, `PREFIX_tdata` and so on."""
        optional = f"{prefix}_tlast" if last else None, f"{prefix}_tkeep" if keep else None
        return Stream(f"{prefix}_tvalid", f"{prefix}_tready", [Port(f"{prefix}_tdata", dtype, count)], *optional)

    # Outside the wrapper a beat is whole bytes: each data port as C holds it, then `keep`, then a byte for `last`.

    def offset_of(self, position: int) -> int:
        return sum(port.bytes for port in self.data[:position])

    @property
    def keep_offset(self) -> int:
        return self.offset_of(len(self.data))

    @property
    def last_offset(self) -> int:
        return self.keep_offset + (-(-self.keep_offset // 8) if self.keep else 0)


@dataclass(frozen=True)
class Hardware:
    """A block's top module, as it is written."""

    top: str
    inputs: Sequence[Stream] = ()
    outputs: Sequence[Stream] = ()
    registers: Sequence[Port] = ()
    """Inputs that hold still during a call. The wrapper has a register for each."""
    clock: str = "clk_i"
    reset: str = "rst_ni"
    reset_level: int = 0
    """The level at which the reset is active."""
    parameters: Mapping[str, int] = field(default_factory=dict)
    tied: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """Any other inputs, each with its width and its constant value."""
    files: Sequence[str] = ()
    """Sources and headers, relative to the block's folder. By default all under `rtl/`, with `*_pkg.sv` first."""
    patience: int = 100_000
    """The cycles without any beat after which the block counts as stalled."""
    control: AxiLite | Apb | None = None
    """The port through which the driver reaches the block's own registers."""
    managers: Sequence[Axi] = ()
    interrupt: str | None = None
    """An output that is high while the block wants its driver's attention."""
    register_map: str | None = None
    """A SystemRDL file, relative to the block's folder. The driver's header then has its registers."""

    @property
    def buses(self) -> list[Bus]:
        return [*([self.control] if self.control else []), *self.managers]

    @property
    def is_mapped(self) -> bool:
        return bool(self.buses or self.interrupt)

    @property
    def has_streams(self) -> bool:
        return bool(self.inputs or self.outputs)

    @property
    def in_bytes(self) -> int:
        """The room that each input stream has for a beat."""
        return max((stream.last_offset + bool(stream.last) for stream in self.inputs), default=1)

    @property
    def out_bytes(self) -> int:
        return max((stream.keep_offset for stream in self.outputs), default=1)

    def word_of(self, position: int) -> int:
        """The address of a register's first word."""
        return sum(register.words for register in self.registers[:position])

    @property
    def words(self) -> int:
        return self.word_of(len(self.registers))

    def faults(self) -> Iterator[str]:
        """What is wrong with the declaration. Callers must stop at the first fault: later checks assume none."""
        yield from self._bus_faults()
        streams = [*self.inputs, *self.outputs]
        ports = [*self.registers, *(port for stream in streams for port in stream.data)]
        names = [self.clock, self.reset, *self.tied, *(port.name for port in ports)]
        names += [name for each in streams for name in (each.valid, each.ready, each.last, each.keep) if name]
        names += [pin for bus in self.buses for line in bus.lines if (pin := bus.port(line.name))]
        names += [self.interrupt] if self.interrupt else []
        for name in (self.top, *names, *self.parameters):
            if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
                yield f"{name!r} is not a name that Verilog and C can both spell"
        yield from (f"the port {name} is declared twice" for name, count in Counter(names).items() if count > 1)
        for port in ports:
            if not re.fullmatch(r"u?int(8|16|32|64)", port.dtype):
                yield f"the port {port.name} has the dtype {port.dtype!r}, not int8 to int64 or uint8 to uint64"
            if port.count < 1 or not 1 <= port.element_bits <= 8 * port.element_bytes:
                yield f"the port {port.name} cannot hold {port.count} of {port.dtype} in {port.element_bits} bits each"
        for stream in streams:
            if not 1 <= stream.keep_offset <= MOST_BEAT_BYTES:
                yield f"the stream of {stream.valid} must carry 1 to {MOST_BEAT_BYTES} bytes a beat"
            if stream.keep and len(stream.data) > 1:
                yield f"{stream.keep} can mark the bytes of one data port only"
        fewest = 0 if self.control or (self.is_mapped and streams) else 1
        if not all(fewest <= len(each) <= MOST_STREAMS for each in (self.inputs, self.outputs)):
            needed = f"{fewest} to {MOST_STREAMS} input streams, and {fewest} to {MOST_STREAMS} output streams"
            yield f"a block needs {needed}{', or else a `control` port' * fewest}"
        if self.registers and not streams:
            yield "`registers` are written by a call of the streams, and the block has no stream"
        if self.words > MOST_REGISTER_WORDS:
            yield f"the registers take more than {MOST_REGISTER_WORDS} words of 32 bits"
        if self.reset_level not in (0, 1) or not 0 < self.patience < 2**31:
            yield "reset_level must be 0 or 1, and patience from 1 to 2^31 - 1"
        for name, (width, value) in self.tied.items():
            if width < 1 or not 0 <= value < 2**width:
                yield f"{name} is tied to {value}, which {width} bits cannot hold"
        for name, value in self.parameters.items():
            if not isinstance(value, int) or not -(2**31) <= value < 2**31:
                yield f"the parameter {name} must be an integer of 32 bits"

    def _bus_faults(self) -> Iterator[str]:
        if not isinstance(self.control, AxiLite | Apb | None):
            yield "`control` must be an AxiLite or an Apb"
        is_list = isinstance(self.managers, Sequence) and all(isinstance(each, Axi) for each in self.managers)
        if not is_list or len(self.managers) > MOST_MANAGERS:
            yield f"`managers` must be a list of up to {MOST_MANAGERS} Axi"
        if self.register_map and not self.control:
            yield "a `register_map` needs a `control` port"
        for bus in self.buses:
            yield from bus.faults()
