"""Threads across batches of array work, with BLAS held to one thread each."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Beyond this, threads mostly queue for the interpreter lock.
MOST_THREADS = 8


def thread_count() -> int:
    """The cores that this process may use, up to `MOST_THREADS`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


class Workers:
    """A pool whose `map` is lazy, so that results never pile up in memory."""

    def __init__(self, pool: ThreadPoolExecutor) -> None:
        self._pool = pool

    def map(self, function: Callable[[Item], Outcome], items: Iterable[Item]) -> Iterator[Outcome]:
        """Results in order, computed a few items ahead of the reader."""
        ahead = 3 * thread_count()
        waiting: deque[Future[Outcome]] = deque()
        for item in items:
            # The context carries NumPy's handling of floating-point errors.
            waiting.append(self._pool.submit(copy_context().run, function, item))
            if len(waiting) > ahead:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    def start(self, function: Callable[[Item], object], items: Iterable[Item]) -> Callable[[], object]:
        """Begins `each`, and gives the function that waits for its end."""
        begun = [self._pool.submit(copy_context().run, function, item) for item in items]
        return lambda: [future.result() for future in begun]

    def each(self, function: Callable[[Item], object], items: Iterable[Item]) -> None:
        """Calls `function` on every item, for what it writes."""
        deque(self.map(function, items), maxlen=0)


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded to be found.

    return ThreadpoolController()


@cache
def _reuse_memory() -> None:
    """Once it has freed a block this large, glibc keeps smaller ones, and maps no fresh pages for each."""
    np.empty(30_000_000, np.uint8)


@contextmanager
def array_work(**errors: Any) -> Iterator[None]:
    """`np.errstate`, with NumPy's memory set up for many mid-sized arrays."""
    _reuse_memory()
    with np.errstate(**errors):
        # NumPy copies a broadcast operand through its buffer unless the rows are longer than that.
        np.setbufsize(256)
        yield


@contextmanager
def workers() -> Iterator[Workers]:
    """A pool for the length of the block. Work not yet begun is dropped on an error or Ctrl-C."""
    pool = ThreadPoolExecutor(thread_count())
    with _libraries().limit(limits=1, user_api="blas"), array_work():
        try:
            yield Workers(pool)
        finally:
            pool.shutdown(cancel_futures=True)
