"""A board's description, which is one TOML file."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from systolab.errors import InputError

CAS_LATENCY = 2
_HERE = Path(__file__).parent
_PIN = r"[A-Z]{1,2}\d{1,2}"
_BAUD_TOLERANCE = 0.02

_Pin = Annotated[str, Field(pattern=f"^{_PIN}$")]
_TwoPins = Annotated[str, Field(pattern=f"^{_PIN} {_PIN}$")]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)


class Pins(_Table):
    clock: _Pin
    rx: _Pin
    tx: _Pin
    leds: str = Field(default="", pattern=f"^({_PIN}( {_PIN})?)?$")
    """The first is lit once the SDRAM is initialized, and the second while a program runs."""
    high: str = Field(default="", pattern=f"^({_PIN}( {_PIN})*)?$")
    """Pins that must be held high."""


class SdramPins(_Table):
    clock: _Pin
    a: str = Field(pattern=f"^{_PIN}( {_PIN}){{12}}$")
    ba: _TwoPins
    dq: str = Field(pattern=f"^{_PIN}( {_PIN}){{15}}$")
    dm: _TwoPins
    cs_n: _Pin
    ras_n: _Pin
    cas_n: _Pin
    we_n: _Pin
    cke: _Pin


class Sdram(_Table):
    chip: str
    """The name of a class in `litedram.modules`."""
    mib: Literal[32, 64]
    pins: SdramPins


class Board(_Table):
    """An LFE5U-85F with an oscillator, a serial port and one SDR SDRAM of 16 bits."""

    package: Literal["CABGA381", "CABGA554", "CABGA756", "CSFBGA285"] = "CABGA381"
    speed_grade: Literal[6, 7, 8] = 6
    io_standard: Literal["LVCMOS33", "LVCMOS25", "LVCMOS18", "LVTTL33"] = "LVCMOS33"
    oscillator_mhz: float = Field(ge=8, le=400)
    clock_mhz: float = Field(ge=10, le=100)
    baud: Literal[115_200, 230_400, 460_800, 500_000, 921_600, 1_000_000, 2_000_000, 3_000_000]
    pins: Pins
    sdram: Sdram
    npu: dict[str, int | bool] = {}
    """Settings of an npu that fits."""

    @property
    def divisor(self) -> int:
        """The cycles of a bit on the serial line."""
        return round(self.clock_mhz * 1e6 / self.baud)

    @property
    def address_bits(self) -> int:
        return (self.sdram.mib << 20).bit_length() - 1

    @model_validator(mode="after")
    def _baud_suits_the_clock(self) -> Self:
        if abs(self.clock_mhz * 1e6 / self.divisor / self.baud - 1) > _BAUD_TOLERANCE:
            raise ValueError(f"a clock of {self.clock_mhz:g} MHz cannot be divided to within 2% of {self.baud} baud")
        return self


def board_names() -> list[str]:
    return sorted(file.stem for file in _HERE.glob("*.toml"))


def load_board(spec: str) -> Board:
    """`spec` is the name of a board that comes with systolab, or the path of a description."""
    path = _HERE / f"{spec}.toml" if spec in board_names() else Path(spec)
    if path.suffix != ".toml":
        raise InputError(f"there is no board '{spec}': give {', '.join(board_names())} or a FILE.toml")
    try:
        return Board.model_validate(tomllib.loads(path.read_text()))
    except OSError as error:
        raise InputError(f"{path}: error: cannot read it: {error.strerror}") from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: error: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        key = "".join(f"{'.'.join(map(str, first['loc']))}: " for _ in first["loc"][:1])
        raise InputError(f"{path}: error: {key}{first['msg'].removeprefix('Value error, ')}") from None
