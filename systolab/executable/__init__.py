"""From object files to a finished run: linking for a backend, and running as a child process."""

from systolab.executable.counters import OpCounters
from systolab.executable.dispatch import execute, link
from systolab.executable.running import Outcome
from systolab.executable.waves import Waves

__all__ = ["OpCounters", "Outcome", "Waves", "execute", "link"]
