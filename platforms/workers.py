"""Running jobs side by side, in local processes or on a Dask cluster."""

import logging
import multiprocessing
import os
import pickle
import signal
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import wait
from typing import Any

from ..hdl import InputError
from ..hdl.errors import require_choice
from .provenance import fingerprint
from .tools import SECONDS_BETWEEN_REPORTS, ToolError, progress

__all__: list[str] = []

JOB_COUNTS = range(1, 1025)
_SECONDS_TO_CONNECT = 10

Job = Callable[[], Any]


class Workers(ABC):
    """Runs jobs, which must pickle. The caller keeps at most ``size`` of them running."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._names: dict[Any, Any] = {}
        self._began = time.monotonic()

    @property
    def running(self) -> int:
        return len(self._names)

    def start(self, name: Any, job: Job) -> None:
        self._names[self._start(job)] = name

    def next_done(self) -> tuple[Any, Any]:
        """A job's name, with its result or else the exception that ended it."""
        while not (done := self._wait(list(self._names))):
            names = "; ".join(map(str, self._names.values()))
            progress.info("%d s so far, at work on %s", time.monotonic() - self._began, names)
        return self._names.pop(done[0]), self._collect(done[0])

    @abstractmethod
    def _start(self, job: Job) -> Any:
        """Gives a handle."""

    @abstractmethod
    def _wait(self, handles: list[Any]) -> list[Any]:
        """Those that are done, which after a while may be none."""

    @abstractmethod
    def _collect(self, handle: Any) -> Any: ...

    @abstractmethod
    def close(self) -> None:
        """Give up whatever is running."""


def _serve(job: Job, pipe: Any) -> None:
    # The parent alone decides to stop. This then unwinds, so that its tools stop too.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt, BrokenPipeError):
        try:
            outcome = job()
        except Exception as error:
            outcome = RuntimeError(str(error))
            with suppress(Exception):  # not every error can be rebuilt from its pickle
                outcome = pickle.loads(pickle.dumps(error))
        pipe.send(outcome)


class _Processes(Workers):
    """Each job has a process of its own. In a standard pool, one that is killed ends them all."""

    def __init__(self, size: int) -> None:
        super().__init__(size)
        self._processes: dict[Any, Any] = {}

    def _start(self, job: Job) -> Any:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        process = context.Process(target=_serve, args=(job, theirs))
        process.start()
        self._processes[ours] = process
        theirs.close()
        return ours

    def _wait(self, handles: list[Any]) -> list[Any]:
        return wait(handles, SECONDS_BETWEEN_REPORTS)

    def _collect(self, handle: Any) -> Any:
        process = self._processes[handle]
        with handle:
            try:
                outcome = handle.recv()
            except EOFError:
                process.join()
                outcome = ToolError("The job", f"its process ended with status {process.exitcode}")
        self._processes.pop(handle).join()
        return outcome

    def close(self) -> None:
        for pipe, process in self._processes.items():
            process.terminate()
            pipe.close()
        for process in self._processes.values():
            process.join()


def _on_worker(job: Job, expected: str) -> Any:
    if fingerprint() != expected:
        raise InputError("a worker has other source or tools; install this very pqhdl on each")
    return job()


class _Cluster(Workers):
    def __init__(self, address: str, size: int | None) -> None:
        try:
            import distributed
        except ModuleNotFoundError:
            raise InputError("a scheduler needs Dask: install pqhdl with its dask extra") from None
        self._dask: Any = distributed
        # Dask logs a traceback for each fault that it also raises.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL + 1)
        self._address = address
        with self._reaching():
            self._client = self._dask.Client(
                address, timeout=_SECONDS_TO_CONNECT, set_as_default=False
            )
        threads = sum(self._client.nthreads().values())
        if not (size or threads):
            self.close()
            raise InputError(f"{address} has no workers; start some, or give jobs to wait for them")
        super().__init__(size or threads)

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask has no one kind for these
            raise InputError(
                f"cannot use a Dask scheduler at {self._address!r} ({error}); "
                "give the address of one that is running, such as tcp://127.0.0.1:8786"
            ) from None

    def _start(self, job: Job) -> Any:
        with self._reaching():
            return self._client.submit(_on_worker, job, fingerprint(), pure=False)

    def _wait(self, handles: list[Any]) -> list[Any]:
        deadline = time.monotonic() + SECONDS_BETWEEN_REPORTS
        while time.monotonic() < deadline and not any(handle.done() for handle in handles):
            time.sleep(0.1)
        return [handle for handle in handles if handle.done()]

    def _collect(self, handle: Any) -> Any:
        with self._reaching():
            error = handle.exception()
            if isinstance(error, self._dask.KilledWorker):
                return ToolError("The job", "each worker that tried it died")
            return error or handle.result()

    def close(self) -> None:
        self._client.close()


def open_workers(jobs: int | None = None, scheduler: str | None = None) -> closing[Workers]:
    """By default a job for each processor, or for each thread of the cluster."""
    if jobs is not None:
        require_choice("jobs", jobs, JOB_COUNTS)
    if scheduler is None:
        return closing(_Processes(jobs or os.cpu_count() or 1))
    if not scheduler.strip():  # Dask would start a cluster of its own
        raise InputError("the scheduler's address is empty; give one such as tcp://127.0.0.1:8786")
    return closing(_Cluster(scheduler, jobs))
