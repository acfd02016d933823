"""The steps of the output stage, which turns sums into what a store writes.

A store names the steps that it wants, and its values pass through them in the order of `STEPS`. Each class here becomes
a function of the driver (`npu_step_bias`), a struct of the RTL (`bias_step_t`), and an entry in the manual.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar, Generic, Self

from systolab.isa.fields import LEVEL, OFFSET, Bits, Count, Level, leaves
from systolab.isa.machine import Size, Space
from systolab.isa.numbers import N, Number

_High = Annotated[int, replace(LEVEL, least="low")]


@dataclass(frozen=True)
class Reads:
    """The operand that a step reads from a bank: a value for each column, and perhaps for each pixel.

    `address`, `pitch` and `when` name fields of the step.
    """

    bank: Space
    element_bytes: int
    address: str = "address"
    pitch: str | None = "pitch"
    """From one pixel's values to the next pixel's."""
    when: str | None = None
    """The operand is read only if this flag is set."""


@dataclass(frozen=True, kw_only=True)
class Step:
    cycles: ClassVar[int]
    """Its stages in the pipeline. A store takes them whether it uses the step or not."""
    reads: ClassVar[Reads | None] = None
    gives_bytes: ClassVar[bool] = False
    """A store with such a step writes bytes. Any other store writes i32 values."""
    needs: ClassVar[tuple[type["Step"], ...]] = ()

    @classmethod
    def name(cls) -> str:
        return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in cls.__name__)[1:]

    @property
    def bank(self) -> Space | None:
        """The bank that this step reads, if it reads one."""
        reads = self.reads
        return reads.bank if reads and (reads.when is None or getattr(self, reads.when)) else None

    @property
    def operand(self) -> Number:
        """The address at which it reads its bank."""
        assert self.reads is not None
        address: Number = getattr(self, self.reads.address)
        return address

    def without_numbers(self) -> Self:
        """The same step with only its flags set, which is all that bears on its timing."""
        return type(self)(**{name: value for name, value in vars(self).items() if isinstance(value, bool)})

    def reading(self, address: Number, pitch: Number) -> Self:
        """The same step, with its operand at this place in its bank."""
        assert self.reads is not None
        place: dict[str, Any] = {self.reads.address: address} | ({self.reads.pitch: pitch} if self.reads.pitch else {})
        return replace(self, **place)


@dataclass(frozen=True, kw_only=True)
class Bias(Step, Generic[N]):
    """`v + bias`, wrapping at 32 bits."""

    cycles = 1
    reads = Reads(Space.BIASES, 4)

    address: Annotated[N | int, OFFSET] = 0
    """Where the i32 biases start in their bank: a multiple of 4 * dim."""
    pitch: Annotated[N | int, OFFSET] = 0
    """From one pixel's biases to the next pixel's: 0 if all pixels share them, or else a multiple of 4 * dim."""


@dataclass(frozen=True, kw_only=True)
class Requantize(Step, Generic[N]):
    """`clamp(round_half_even(f32(v) * scale) + zero, low, high)`. The conversion and the product each round to f32."""

    cycles = 7
    reads = Reads(Space.SCALES, 4, address="scale", pitch=None, when="per_column")
    gives_bytes = True

    scale: Annotated[N | int, Bits(32, least=-(2**31))] = 0
    """The bits of any finite f32. With `per_column`, where the scales start in their bank: a multiple of 4 * dim."""
    per_column: bool = False
    zero: Level = 0
    low: Level = 0
    high: _High = 0
    """The bounds choose between i8 and u8, and give a ReLU."""


@dataclass(frozen=True, kw_only=True)
class Add(Step, Generic[N]):
    """`clamp((((v - a_zero) * a_factor + (b - b_zero) * b_factor + (1 << (shift - 1))) >> shift) + zero, low, high)`,
    where `b` is a byte of the residual bank."""

    cycles = 5
    reads = Reads(Space.RESIDUALS, 1)
    gives_bytes = True
    needs = (Requantize,)

    address: Annotated[N | int, OFFSET] = 0
    """Where the first pixel's `b` starts."""
    pitch: Annotated[N | int, OFFSET] = 0
    """From one pixel's `b` to the next pixel's."""
    a_zero: Level = 0
    a_factor: Count = 0
    b_unsigned: bool = False
    """Whether `b` is u8, not i8."""
    b_zero: Level = 0
    b_factor: Count = 0
    shift: Annotated[int, Bits(5, least=1)] = 0
    zero: Level = 0
    low: Level = 0
    high: _High = 0


STEPS: tuple[type[Step], ...] = (Bias, Requantize, Add)

OUTPUT_LATENCY = Size.BANK_CYCLES + sum(step.cycles for step in STEPS)
"""The cycles from the read of a chunk of sums until its results leave the output stage."""


def first_stage(step: type[Step]) -> int:
    """The stage of the pipeline in which a step takes its input."""
    return Size.BANK_CYCLES + sum(earlier.cycles for earlier in STEPS[: STEPS.index(step)])


def element_bytes(steps: Sequence[Step]) -> int:
    """The size of what a store with these steps writes for each sum."""
    return 1 if any(step.gives_bytes for step in steps) else 4


def faults(steps: Sequence[Step]) -> Iterator[str]:
    """Why the output stage cannot take these steps."""
    kinds = [type(step) for step in steps]
    if kinds != [kind for kind in STEPS if kind in kinds]:
        yield f"needs its steps in the order {', '.join(kind.name() for kind in STEPS)}, each at most once"
    for step in steps:
        yield from (f"needs {kind.name()} before {step.name()}" for kind in step.needs if kind not in kinds)
        for field in leaves(type(step)):
            assert isinstance(field.kind, Bits)
            value, (least, most) = getattr(step, field.name), field.kind.limits
            least = getattr(step, least) if isinstance(least, str) else least
            if isinstance(value, int) and not least <= value <= most:
                yield f"needs `{field.name}` of {step.name()} to be {least} to {most}, but it is {value}"
