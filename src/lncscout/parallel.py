"""Run jobs on threads, with results in order and memory bounded."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from lncscout.errors import UsageError

T = TypeVar("T")
R = TypeVar("R")

_MAX_THREADS = 64  # each holds batches in memory
_MAX_DEFAULT_THREADS = 8  # beyond this, reading the input is the limit


def thread_count(requested: int | None) -> int:
    if requested is not None:
        if requested < 1:
            raise UsageError("threads must be at least 1")
        return min(requested, _MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_THREADS)


def map_in_order(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    items = iter(items)
    # The first job may have to compile kernels, and only this thread can be interrupted.
    for item in items:
        yield function(item)
        if threads > 1:
            break
    running: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def map_at_once(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """For a few long jobs: the first in this thread, and each of the others in its own."""
    pool = ThreadPoolExecutor(max(len(items) - 1, 1))
    try:
        others = [pool.submit(function, item) for item in items[1:]]
        return [*map(function, items[:1]), *(other.result() for other in others)]
    finally:
        pool.shutdown(wait=False)
