"""Where tasks run: here, in a pool of processes, or on a Dask cluster. The results are the same."""

import concurrent.futures
import os
import signal
from collections import Counter, deque
from collections.abc import Generator, Mapping
from typing import Any

from qmlspec.conformance.adapters.adapter import release
from qmlspec.conformance.adapters.connection import ONE_THREAD
from qmlspec.conformance.adapters.worker import when_orphaned
from qmlspec.conformance.runner.options import Options
from qmlspec.conformance.runner.task import ATTEMPTS, LOST, Done, Task


def execute(tasks: Mapping[int, Task], options: Options) -> Generator[tuple[int, Done], None, None]:
    """Each task's results as it finishes. Closing the generator ends all work."""
    if options.scheduler:
        from qmlspec.conformance.runner.cluster import on_cluster

        return on_cluster(tasks, options.scheduler)
    if options.jobs == 1 or len(tasks) < 2:
        return ((index, task.run()) for index, task in tasks.items())
    return _in_pool(tasks, options.jobs)


def _in_pool(
    tasks: Mapping[int, Task], jobs: int | None
) -> Generator[tuple[int, Done], None, None]:
    """Each process is a pool of its own, so that one which is killed costs only its own task."""
    import loky  # unlike multiprocessing, it does not import the caller's script again

    def start() -> Any:
        return loky.ProcessPoolExecutor(1, initializer=_prepare, env={**ONE_THREAD, **os.environ})

    release([task.implementation for task in tasks.values()])
    waiting, attempts = deque(tasks), Counter[int]()
    pools = [start() for _ in range(min(jobs or loky.cpu_count(), len(tasks)))]
    running: dict[concurrent.futures.Future[Done], tuple[int, int]] = {}

    def fill() -> None:
        for slot in set(range(len(pools))) - {slot for slot, _ in running.values()}:
            if waiting:
                index = waiting.popleft()
                running[pools[slot].submit(tasks[index].run)] = slot, index

    try:
        fill()
        while running:
            future = next(concurrent.futures.as_completed(running))
            slot, index = running.pop(future)
            if lost := isinstance(future.exception(), loky.BrokenProcessPool):
                pools[slot].shutdown(kill_workers=True)
                pools[slot] = start()
                attempts[index] += 1
                waiting.extend([index] if attempts[index] < ATTEMPTS else [])
            fill()
            if not lost:
                yield index, future.result()
            elif attempts[index] == ATTEMPTS:
                yield index, tasks[index].unfinished(LOST)
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=True)  # and their adapters' processes with them


def _prepare() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for the main process to act on
    when_orphaned(lambda: os._exit(1))
