"""NumPy's files. Nothing is ever unpickled, and a header's sizes are checked before memory is allocated."""

import math
import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from typing import IO

import numpy as np

from systolab import files, limits
from systolab.arrays import Array, Arrays
from systolab.errors import InputError

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, SyntaxError, tokenize.TokenError),
)
"""What the readers of zip files and of `.npy` headers raise."""
_PICKLE = b"\x80"


def read_inputs(arguments: Sequence[str]) -> tuple[list[Array], dict[str, Array]]:
    """The arrays given as `FILE.npy`, in order, and those given as `FILE.npz` or `NAME=FILE.npy`, by name."""
    unnamed: list[Array] = []
    named: dict[str, Array] = {}
    for argument in arguments:
        name, equals, file = argument.partition("=")
        has_name = bool(equals) and not Path(argument).exists()
        content = read_file(Path(file if has_name else argument))
        if isinstance(content, dict) and has_name:
            raise InputError(f"{file}: error: this is an .npz, whose arrays have names already")
        if not isinstance(content, dict) and not has_name:
            unnamed.append(content)
            continue
        for key, array in (content if isinstance(content, dict) else {name: content}).items():
            if key in named:
                raise InputError(f"{argument}: error: the input '{key}' is given twice")
            named[key] = array
    return unnamed, named


def read_file(path: Path) -> Array | dict[str, Array]:
    """An `.npy` or an `.npz`, whatever the file is called."""
    try:
        opened = path.open("rb")
    except OSError as error:
        raise InputError(f"{path}: error: cannot read it: {error.strerror}") from None
    with opened:
        file: IO[bytes] = opened if opened.seekable() else BytesIO(opened.read(limits.memory_bytes()))
        head = file.read(len(np.lib.format.MAGIC_PREFIX))
        file.seek(0)
        try:
            if head == np.lib.format.MAGIC_PREFIX:
                return _read_array(file, str(path), limits.memory_bytes())
            if head.startswith(b"PK"):
                return _read_archive(file, path)
        except _DAMAGE as error:
            raise InputError(f"{path}: error: the file is damaged or cut off ({error})") from None
    what = "empty" if not head else "a pickle, which is never loaded" if head[:1] == _PICKLE else "not NumPy's"
    raise InputError(f"{path}: error: the file is {what}; save the arrays with numpy.savez or numpy.save")


def write_archive(path: Path, arrays: Arrays) -> None:
    """As `numpy.savez` does, but for any names: it takes `file` and `allow_pickle` for its own."""
    with files.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def _read_archive(file: IO[bytes], path: Path) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    room = limits.memory_bytes()
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            name = entry.filename.removesuffix(".npy")
            if name == entry.filename:
                raise InputError(f"{path}: error: it holds '{name}', which is no array; is this an .npz?")
            with archive.open(entry) as member:
                arrays[name] = _read_array(member, f"{path}: {name}", room)
            room -= arrays[name].nbytes
    return arrays


def _read_array(file: IO[bytes], place: str, room: int) -> Array:
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(f"{place}: error: it holds pickled Python objects, which are never loaded")
    if (needed := math.prod(shape) * dtype.itemsize) > room:
        raise InputError(f"{place}: error: {limits.too_much_memory(limits.memory_bytes() - room + needed)}")
    file.seek(0)
    return np.lib.format.read_array(file, allow_pickle=False)
