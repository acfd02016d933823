"""What describes a step of the output stage. The steps themselves are in `steps`."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

from systolab.isa.machine import Space, Unit
from systolab.isa.numbers import Number


@dataclass(frozen=True)
class Reads:
    """An operand that a step reads from a bank. `address`, `pitch` and `when` name fields of the step."""

    bank: Space
    column_bytes: int = 0
    """The size of each column's value."""
    lane_bytes: int = 0
    """The size of each lane's copy of a table, which is read whatever the columns are."""
    address: str = "address"
    pitch: str | None = None
    """From one pixel's values to the next pixel's. Without it, all pixels share theirs."""
    when: str | None = None
    """The operand is read only if this flag is set."""


@dataclass(frozen=True, kw_only=True)
class Step:
    """A subclass's docstring gives its result for the value `v`, and its fields are the step's arguments."""

    cycles: ClassVar[int] = 0
    """The stages that it adds to the pipeline. A store passes through them whether it takes the step or not."""
    instead_of: ClassVar[type["Step"] | None] = None
    """A step whose stages it shares. A store takes at most one of those that share stages."""
    needs_one_of: ClassVar[tuple[type["Step"], ...]] = ()
    units: ClassVar[Unit] = Unit(0)
    """The npu has the step if it has any of these units. Every npu has a step that names none."""
    reads: ClassVar[tuple[Reads, ...]] = ()
    result_bytes: ClassVar[int] = 4
    """What a store writes for each sum if this is its last step."""

    @classmethod
    def name(cls) -> str:
        return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in cls.__name__)[1:]

    def operands(self) -> dict[Space, Number]:
        """The address at which it reads each bank that it reads."""
        return {read.bank: getattr(self, read.address) for read in self.reads if getattr(self, read.when or "", True)}

    def reading(self, bank: Space, address: Number, pitch: Number) -> Self:
        """The same step, with one of its operands at this place in its bank."""
        (read,) = (read for read in self.reads if read.bank == bank)
        place: dict[str, Any] = {read.address: address} | ({read.pitch: pitch} if read.pitch else {})
        return replace(self, **place)

    def without_numbers(self) -> Self:
        """The same step with only its flags set, which is all that bears on its timing."""
        return type(self)(**{name: value for name, value in vars(self).items() if isinstance(value, bool)})
