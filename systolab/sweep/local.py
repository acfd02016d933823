"""Workers on this machine: a process each, so that a crash costs one point."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from systolab.sweep.jobs import Answer, Job, perform
from systolab.sweep.workload import Workload
from systolab.toolchain.signals import end_with_parent, ending_on

_SECONDS_TO_END = 5.0


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class LocalWorkers:
    def __init__(self, count: int) -> None:
        self._count = count
        self._workers: list[_Worker] = []

    def run(self, jobs: Sequence[Job], workloads: Mapping[str, Workload]) -> Iterator[tuple[Job, Answer]]:
        waiting = deque(jobs)
        running: dict[object, tuple[_Worker, Job]] = {}
        while waiting or running:
            while len(self._workers) < min(self._count, len(waiting) + len(running)):
                self._workers.append(_Worker())
            for worker in self._workers:
                if waiting and worker.connection not in running:
                    job = waiting.popleft()
                    worker.begin(job, workloads[job.workload] if job.workload else None)
                    running[worker.connection] = worker, job
            for connection in wait([worker.connection for worker, _ in running.values()]):
                worker, job = running.pop(connection)
                try:
                    answer = worker.connection.recv()
                except (EOFError, OSError):
                    self._workers.remove(worker)
                    answer = Answer("failed", f"its worker died, with status {worker.end()}")
                yield job, answer

    def close(self) -> None:
        while self._workers:
            self._workers.pop().end()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()
        self._holds: Workload | None = None

    def begin(self, job: Job, workload: Workload | None) -> None:
        with suppress(OSError):  # If it is dead, reading its answer will tell.
            self.connection.send((job, None if workload == self._holds else workload))
        self._holds = workload

    def end(self) -> int | None:
        """Returns its exit status."""
        self._process.terminate()
        self._process.join(_SECONDS_TO_END)
        self._process.kill()
        self._process.join()
        self.connection.close()
        return self._process.exitcode


def _serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # The sweep hears Ctrl-C too, and ends its workers.
    end_with_parent()
    workload = None
    with ending_on([signal.SIGTERM]), suppress(EOFError, OSError):
        while True:
            job, sent = connection.recv()
            workload = sent or workload
            connection.send(perform(job, workload if job.workload else None))
