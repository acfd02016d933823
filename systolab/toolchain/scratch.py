"""Temporary folders that are removed even if this process is killed."""

import os
import shutil
import tempfile
import uuid
import weakref
from contextlib import ExitStack
from pathlib import Path

from systolab.toolchain.process import ProcessGroup


class ScratchFolder:
    """A private folder under TMPDIR. It lasts as long as this object."""

    def __init__(self) -> None:
        key = os.getpid(), tempfile.gettempdir()
        self._parent = _parents.get(key) or _parents.setdefault(key, _Parent())
        self._parent.path.mkdir(mode=0o700, exist_ok=True)
        self.path = Path(tempfile.mkdtemp(dir=self._parent.path))
        cleanup = ExitStack()
        cleanup.callback(shutil.rmtree, self.path, ignore_errors=True)
        weakref.finalize(self, _close, cleanup, os.getpid())


class _Parent:
    """The parent of all of a process's scratch folders, so that one cleanup shell is enough for them all."""

    def __init__(self) -> None:
        self.path = Path(tempfile.gettempdir(), f"systolab-{uuid.uuid4().hex}").absolute()
        cleanup = ExitStack()
        cleanup.enter_context(ProcessGroup(self.path))
        cleanup.callback(shutil.rmtree, self.path, ignore_errors=True)
        weakref.finalize(self, _close, cleanup, os.getpid())


_parents: weakref.WeakValueDictionary[tuple[int, str], _Parent] = weakref.WeakValueDictionary()


def _close(cleanup: ExitStack, owner: int) -> None:
    """A forked child must leave its parent's folders alone."""
    if os.getpid() == owner:
        cleanup.close()
