"""Users' files: outputs that appear whole or not at all, and text in the forms that editors save."""

import codecs
import os
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from systolab.errors import InputError

_FORMAT_SUFFIXES = {".csv", ".fst", ".ghw", ".html", ".json", ".npy", ".npz", ".pdf", ".png", ".svg", ".txt", ".vcd"}


def check_writable(path: Path, *, folder: bool = False) -> None:
    """Refuse now what could not be written after a long run. Missing parents will be made."""
    if path.exists() and path.is_dir() != folder:
        raise InputError(f"cannot write {path}: it is {'a file, not a folder' if folder else 'a folder'}")
    nearest = next(place for place in (path.absolute(), *path.absolute().parents) if place.exists())
    if nearest != path.absolute() and not nearest.is_dir():
        raise InputError(f"cannot write {path}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"cannot write {path}: no permission to write to {nearest}")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None]) -> None:
    """Refuse output files that cannot be written, or would replace an input or each other."""
    taken = {path.resolve(): "an input of this command" for path in inputs if path is not None}
    for path in filter(None, outputs):
        check_writable(path)
        if path.resolve() in taken and (path.is_file() or not path.exists()):
            raise InputError(f"cannot write {path}: it is {taken[path.resolve()]}")
        taken[path.resolve()] = "another of its outputs"


def suffix_warning(path: Path, content: str, suffix: str) -> str | None:
    """What to say if `path`, which will hold `content`, is named as another well-known format than `suffix`."""
    if path.suffix.lower() in _FORMAT_SUFFIXES - {suffix}:
        return f"warning: {path} holds {content}, despite its name"
    return None


@dataclass
class _Pending:
    """What a `together` block has written so far."""

    drafts: list[tuple[Path, Path]] = field(default_factory=list)
    """Each complete draft, and the path that it is for."""
    folders: list[Path] = field(default_factory=list)
    """Those that were made for the drafts, outermost first."""

    def commit(self) -> None:
        for draft, path in self.drafts:
            with _writing(path):
                draft.replace(path.resolve())
        self.drafts, self.folders = [], []

    def discard(self) -> None:
        for draft, _ in self.drafts:
            draft.unlink(missing_ok=True)
        for folder in reversed(self.folders):
            with suppress(OSError):
                folder.rmdir()


_pending: ContextVar[_Pending | None] = ContextVar("pending", default=None)


@contextmanager
def together(*, despite: tuple[type[Exception], ...] = ()) -> Iterator[_Pending]:
    """Hold back the files that this thread writes in the block, so that all of them appear or none does.

    They appear when the outermost block ends, unless it raises an error that is not among `despite`.
    """
    if outer := _pending.get():
        yield outer
        return
    pending = _Pending()
    token = _pending.set(pending)
    try:
        yield pending
        pending.commit()
    except despite:
        pending.commit()
        raise
    finally:
        _pending.reset(token)
        pending.discard()


@contextmanager
def replacing(path: Path, *, executable: bool = False) -> Iterator[BinaryIO]:
    """A file that takes `path`'s place once it is complete. A device or a pipe is written directly."""
    with together() as pending, _writing(path):
        if path.exists() and not path.is_file():
            with path.open("wb") as stream:
                yield stream
            return
        draft = path.resolve().with_name(f".{uuid.uuid4().hex}.part")
        pending.folders += [folder for folder in reversed(draft.parents) if not folder.exists()]
        draft.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o777 if executable else 0o666
        try:
            with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
                yield file
            pending.drafts.append((draft, path))
        except BaseException:
            draft.unlink(missing_ok=True)
            raise


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def write(path: Path, content: str | bytes, *, executable: bool = False) -> None:
    with replacing(path, executable=executable) as file:
        file.write(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def decode(data: bytes) -> str:
    """A text file as editors save it: UTF-8 or UTF-16, with or without a BOM, with any line ends."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return (
        data.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace").replace("\r\n", "\n").replace("\r", "\n")
    )
