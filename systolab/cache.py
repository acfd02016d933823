"""The cache on disk: folders that are named by what they were made from, and built once."""

import hashlib
import json
import os
import shutil
import stat
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

import platformdirs

from systolab.errors import ToolError

Ingredient: TypeAlias = "str | int | Path | Sequence[Ingredient] | Mapping[str, Ingredient] | None"
"""Something that a result depends on. A path stands for the file's name and content, not for its place."""

_COMPLETE = ".complete"
"""Written last. It lists the entry's files, each with its size, whether it is executable, and its checksum."""
_CHUNK_BYTES = 1 << 20


def root() -> Path:
    """The cache's folder. It may be deleted whenever nothing is running."""
    override = os.environ.get("SYSTOLAB_CACHE")
    return Path(override).expanduser().absolute() if override else platformdirs.user_cache_path("systolab")


def folder(kind: str, label: str, ingredients: Ingredient) -> Path:
    """Where the entry for `ingredients` is, or would be. `label` is there for people who look inside."""
    return root() / kind / f"{label}-{digest(ingredients)}"


def digest(ingredients: Ingredient) -> str:
    text = json.dumps(ingredients, default=_fingerprint, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def is_complete(entry: Path, *, is_download: bool = False) -> bool:
    """Whether `entry` was built to the end, and its files are still as they were then."""
    try:
        text = (entry / _COMPLETE).read_bytes()
        if not text:  # Earlier releases listed nothing. A download may be impossible to repeat, so it is trusted.
            return is_download
        return all(_describe(f"{entry}/{name}", is_download) == was for name, was in json.loads(text).items())
    except (OSError, ValueError, AttributeError):
        return False


def invalidate(entry: Path) -> None:
    """Have the next `ensure` build `entry` again."""
    (entry / _COMPLETE).unlink(missing_ok=True)


def ensure(
    entry: Path,
    build: Callable[[Path], object],
    cancelled: Callable[[], bool] = lambda: False,
    *,
    is_download: bool = False,
) -> Path:
    """Return `entry`, after `build` has filled it, unless that was done before and the entry is undamaged.

    Of several threads or processes, one builds and the others wait, until `cancelled`. An entry counts only once
    `build` has returned, so one that failed or was killed is started afresh, and its log can be read until then.
    It is built in place, not renamed, since installed tools remember their path.
    A download is too large to read on every run, so its files get no checksums.
    """
    if is_complete(entry, is_download=is_download):
        return entry

    from filelock import FileLock  # Slow to import, and a warm run does without.

    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(entry.with_name(f"{entry.name}.lock")).acquire(cancel_check=cancelled):
            if not is_complete(entry, is_download=is_download):
                if not entry.is_dir() or entry.is_symlink():
                    entry.unlink(missing_ok=True)
                shutil.rmtree(entry, ignore_errors=True)
                entry.mkdir()
                build(entry)
                _seal(entry, is_download)
    except OSError as error:
        raise ToolError(f"cannot build {entry}: {error}; SYSTOLAB_CACHE moves the cache") from error
    return entry


def _seal(entry: Path, is_download: bool) -> None:
    # Python rewrites its bytecode files when it sees fit.
    files = [path for path in entry.rglob("*") if path.is_file() and path.suffix != ".pyc"]
    listing = {str(path.relative_to(entry)): _describe(str(path), is_download) for path in files}
    draft = entry / f"{_COMPLETE}.part"
    draft.write_text(json.dumps(listing))
    draft.replace(entry / _COMPLETE)


def _describe(path: str, is_download: bool) -> list[int]:
    """Takes a string, because a `Path` for each of a compiler's thousands of files would cost more than the check."""
    status, checksum = os.stat(path), 0  # noqa: PTH116
    if not is_download:
        with open(path, "rb") as file:  # noqa: PTH123
            while chunk := file.read(_CHUNK_BYTES):
                checksum = zlib.crc32(chunk, checksum)
    return [status.st_size, status.st_mode & stat.S_IXUSR, checksum]


def _fingerprint(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Path):
        try:
            return [value.name, hashlib.sha256(value.read_bytes()).hexdigest()]
        except OSError as error:
            raise ToolError(f"cannot read {value}: {error.strerror}") from error
    raise TypeError(f"{value!r} cannot be part of a cache key")
