"""Sharing work among cores. Kernels release the GIL, so threads are enough."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import call
from typing import TypeVar

from egi_cli.core.progress import Progress

Job = TypeVar("Job")
Result = TypeVar("Result")

_WORKER = "egi-worker"
_limiting = threading.Lock()
_limiters: list[contextlib.ExitStack] = []


def thread_count() -> int:
    """The cores that this process may use, or `OMP_NUM_THREADS` when that is set."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep matrix products to their caller's thread, so that sums do not depend on the cores.

    The setting is the whole process's, so the last thread to leave puts it back.
    """
    from threadpoolctl import threadpool_limits

    with _limiting:
        limiter = _limiters[0] if _limiters else contextlib.ExitStack()
        limiter.enter_context(threadpool_limits(1, "blas"))
        _limiters.append(limiter)
    try:
        yield
    finally:
        with _limiting:
            _limiters.pop()
            if not _limiters:
                limiter.close()


def map_in_threads(
    work: Callable[[Job], Result], jobs: Iterable[Job], threads: int | None = None
) -> Iterator[Result]:
    """Like `map`, on all cores by default. Results come in the order of the jobs.

    Within a job of another such map the cores are already busy, so the default is plain `map`.
    A lone job is done in the caller's thread, and has all the cores for maps of its own.
    """
    jobs = list(jobs)
    if len(jobs) < 2 or (threads is None and threading.current_thread().name.startswith(_WORKER)):
        yield from map(work, jobs)
        return
    pool = ThreadPoolExecutor(threads or thread_count(), thread_name_prefix=_WORKER)
    try:
        yield from pool.map(work, jobs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def run_jobs(
    activity: str,
    jobs: Iterable[Callable[[], Result]],
    progress: Progress,
    threads: int | None = None,
) -> list[Result]:
    """Call each job through `map_in_threads`, and report how many are done."""
    jobs, results = list(jobs), list[Result]()
    progress(activity, 0, len(jobs))
    for result in map_in_threads(call, jobs, threads):
        results.append(result)
        progress(activity, len(results), len(jobs))
    return results
