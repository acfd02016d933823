"""The backends. Each name in `systolab.device.Backend` is a file here, whose `BACKEND` links and runs programs."""

import importlib
from typing import get_args

from systolab.device import Backend
from systolab.errors import InputError
from systolab.executable.backends.base import BaseBackend

NAMES: tuple[Backend, ...] = get_args(Backend)


def backend_named(name: Backend) -> BaseBackend:
    if name not in NAMES:
        raise InputError(f"there is no backend {name!r}, only {', '.join(NAMES)}")
    backend: BaseBackend = importlib.import_module(f"{__name__}.{name}").BACKEND
    return backend
