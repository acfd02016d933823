"""Workers of a Dask cluster. They get the program through the scheduler, and send their reports back the same way."""

import logging
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Generic, TypeVar

from systolab.errors import InputError, RunError
from systolab.progress import Progress
from systolab.sweep.jobs import Answer, Job, fingerprint, perform
from systolab.sweep.workload import Workload

if TYPE_CHECKING:
    from distributed import Future

_Value = TypeVar("_Value")

_SECONDS_TO_CONNECT = 10
_SECONDS_WITHOUT_WORKERS = 120
_POLL_SECONDS = 2


class ClusterWorkers:
    def __init__(self, address: str, progress: Progress) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('--scheduler needs Dask: run `pip install ".[dask]"` in the checkout') from None
        # They log tracebacks for the faults that this module explains. Dask gives the client's logger its own level.
        for name in ("distributed", "distributed.client", "tornado"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address, self._progress, self._dask = address, progress, distributed
        try:
            self._client = distributed.Client(address, timeout=_SECONDS_TO_CONNECT)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"--scheduler {address}: cannot reach a Dask scheduler there: {error}") from None

    def run(self, jobs: Sequence[Job], workloads: Mapping[str, Workload]) -> Iterator[tuple[Job, Answer]]:
        # Data that is scattered dies with its worker. The result of a task can be made again.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            needed = {job.workload: workloads.get(job.workload or "") for job in jobs}
            held = {digest: self._client.submit(_hold, _Opaque(each), pure=False) for digest, each in needed.items()}
        pending = {
            self._client.submit(_perform, _Opaque(job), held[job.workload], fingerprint(), pure=False): job
            for job in jobs
        }
        last_worker_seen = time.monotonic()
        while pending:
            try:
                ended = self._dask.wait(list(pending), _POLL_SECONDS, return_when="FIRST_COMPLETED").done
                for future in ended:
                    answer = self._answer(future)
                    yield pending.pop(future), answer
                    future.release()
                last_worker_seen = time.monotonic()
            except TimeoutError:
                last_worker_seen = time.monotonic() if self._has_workers() else last_worker_seen
            except CancelledError:
                raise self._lost("the connection to the scheduler is lost") from None
            if time.monotonic() - last_worker_seen > _SECONDS_WITHOUT_WORKERS:
                raise self._lost(f"it has had no worker for {_SECONDS_WITHOUT_WORKERS} s")

    def close(self) -> None:
        self._client.close()

    def _answer(self, future: "Future[tuple[str, str]]") -> Answer:
        if future.status == "error":
            error = future.exception()
            is_death = isinstance(error, self._dask.KilledWorker)
            return Answer(
                "failed", "every worker that tried it died" if is_death else f"its worker could not run it: {error}"
            )
        return Answer(*future.result(_SECONDS_TO_CONNECT))

    def _has_workers(self) -> bool:
        try:
            has_workers = bool(self._client.nthreads())
        except (OSError, RuntimeError, AttributeError):
            raise self._lost("the connection to the scheduler is lost") from None
        if not has_workers:
            self._progress.advance("waiting for a worker to join the scheduler")
        return has_workers

    def _lost(self, cause: str) -> RunError:
        return RunError(f"--scheduler {self._address}: {cause}. The same command goes on from here")


class _Opaque(Generic[_Value]):
    """Hides a value from Dask, which would take a dataclass apart in search of tasks among its fields."""

    def __init__(self, value: _Value) -> None:
        self.value = value


def _hold(workload: _Opaque[_Value]) -> _Opaque[_Value]:
    return workload


def _perform(job: _Opaque[Job], workload: _Opaque[Workload | None], expected_fingerprint: str) -> tuple[str, str]:
    if fingerprint() != expected_fingerprint:
        return "failed", "its worker has another version of systolab, or of the RTL"
    answer = perform(job.value, workload.value)
    return answer.kind, answer.text
