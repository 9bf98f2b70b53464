"""Tasks on a Dask cluster, which may lose its workers, its scheduler or its client."""

import contextlib
import logging
import queue
import threading
import time
import uuid
from collections import Counter
from collections.abc import Generator, Mapping
from typing import Any

from qmlspec.conformance.adapters.adapter import AbandonedError, release
from qmlspec.conformance.adapters.implementation import Implementation
from qmlspec.conformance.errors import UsageError
from qmlspec.conformance.runner.task import ATTEMPTS, LOST, Done, Task

PATIENCE = 10
"""Seconds to wait for the scheduler."""
HEARTBEAT, LEASE = 2, 30
"""Seconds between the client's signs of life, and without one until a worker ends its adapters."""
REMINDER = 60

_leases: dict[Implementation, float] = {}
"""On a worker: until when each implementation's processes may live."""


def on_cluster(tasks: Mapping[int, Task], address: str) -> Generator[tuple[int, Done], None, None]:
    """Each task's results as it finishes. If the scheduler is lost, the rest are unfinished."""
    client, waiting = _connect(address), dict(tasks)
    implementations = list(
        {implementation for task in tasks.values() for implementation in task.implementations}
    )
    # When its scheduler goes, the client logs a traceback for each attempt to reach it.
    log = logging.getLogger("distributed.client")
    log.addFilter(quiet := lambda record: not record.exc_info)
    try:
        for index, done in _results(client, tasks, implementations):
            del waiting[index]
            yield index, done
    except OSError:
        for index, task in waiting.items():
            yield index, task.unfinished(f"the Dask scheduler at {address} was lost")
    finally:
        with contextlib.suppress(OSError):
            _on_workers(client, release, implementations)
        client.close(timeout=PATIENCE)
        log.removeFilter(quiet)


def _connect(address: str) -> Any:
    try:
        import distributed
    except ImportError as error:
        raise UsageError(
            "--scheduler needs Dask: install qmlspec with its `cluster` extra"
        ) from error
    try:
        return distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def _results(
    client: Any, tasks: Mapping[int, Task], implementations: list[Implementation]
) -> Generator[tuple[int, Done], None, None]:
    from distributed import KilledWorker

    ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
    running: dict[Any, int] = {}
    attempts, next_beat, next_reminder = Counter[int](), 0.0, 0.0

    def submit(index: int) -> None:
        future = client.submit(_run, tasks[index], key=f"qmlspec-{uuid.uuid4().hex}")
        running[future] = index
        future.add_done_callback(ended.put)

    try:
        for index in tasks:
            submit(index)
        while running:
            if (now := time.monotonic()) >= next_beat:
                next_beat = now + HEARTBEAT
                if not _on_workers(client, _renew, implementations) and now >= next_reminder:
                    next_reminder = now + REMINDER
                    logging.getLogger("qmlspec").warning(
                        "the cluster has no workers: waiting for one. Start it with "
                        f"`dask worker {client.scheduler.address}`"
                    )
            try:
                future = ended.get(timeout=HEARTBEAT)
            except queue.Empty:
                continue
            if future.cancelled():
                raise ConnectionError
            index = running.pop(future)
            try:
                done = future.result()
            except (KilledWorker, AbandonedError) as error:
                # Dask has tried a task several times before it reports a killed worker.
                attempts[index] += ATTEMPTS if isinstance(error, KilledWorker) else 1
                if attempts[index] < ATTEMPTS:
                    submit(index)
                    continue
                done = tasks[index].unfinished(LOST)
            future.release()  # or the loss of its worker would have it computed again
            yield index, done
    finally:
        if client.status == "running":
            client.cancel(list(running))


def _on_workers(client: Any, function: Any, implementations: list[Implementation]) -> int:
    """Call a function on every worker, and count them."""
    if client.status != "running":
        raise ConnectionError
    workers = list(client.nthreads())
    client.run(function, implementations, on_error="ignore")
    return len(workers)


def _run(task: Task) -> Done:
    _renew(task.implementations)
    return task.run()


def _renew(implementations: list[Implementation]) -> None:
    for implementation in implementations:
        watched = implementation in _leases
        _leases[implementation] = time.monotonic() + LEASE
        if not watched:
            threading.Thread(target=_expire, args=[implementation], daemon=True).start()


def _expire(implementation: Implementation) -> None:
    """A client that was killed, or cut off, cannot ask for its adapters to be ended."""
    while time.monotonic() < _leases.get(implementation, 0):
        time.sleep(1)
    _leases.pop(implementation, None)
    release([implementation])
