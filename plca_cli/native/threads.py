"""Spread serial work over threads. Results come back in order, so they never depend on how many threads ran."""

import contextlib
import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import ContextVar
from typing import Any, TypeVar

from .. import interrupts
from ..settings import MAX_THREADS, check_number
from . import blas
from .cores import usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def available() -> int:
    """How many threads to use: as `limited` says, else `OMP_NUM_THREADS`, else the cores at our disposal."""
    asked = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return _limit.get() or (asked.isdecimal() and min(int(asked), usable_cores())) or usable_cores()


@contextlib.contextmanager
def limited(threads: int | None) -> Iterator[None]:
    """Use this many threads of ours, and none of BLAS's. Calls from different threads may overlap."""
    check_number("--threads", threads, 1, MAX_THREADS, whole=True)
    token = _limit.set(threads or _limit.get())
    try:
        with blas.single_threaded():
            yield
    finally:
        _limit.reset(token)


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item], most: int = 64) -> Iterator[Result]:
    """Like `map`, on at most `most` threads, taking only a few items ahead. Within `work` it is plain `map`."""
    threads, items = min(available(), most), interrupts.checking(items)
    if threads <= 1:
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(available(), os.getpid()).submit(work, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        wait([future for future in pending if not future.cancel()])


def in_shares(work: Callable[..., object], *arguments: Sequence[Any]) -> None:
    """Like `map`, for brief jobs with no result: each thread is handed its share of them at once."""
    jobs = list(zip(*arguments, strict=True))
    count = min(available(), len(jobs))
    deque(ordered_map(lambda first: [work(*job) for job in jobs[first::count]], range(count), most=count), 0)


@contextlib.contextmanager
def meanwhile(work: Callable[[], Result]) -> Iterator[Callable[[], Result]]:
    """Do `work` beside the block, if there is a thread to spare. What is yielded waits for its result."""
    if available() <= 1:
        yield functools.cache(work)
        return
    with ThreadPoolExecutor(1, "plca") as spare:
        yield spare.submit(work).result


@functools.cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool per process: a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(threads, "plca", initializer=_start_worker)


def _start_worker() -> None:
    _limit.set(1)
    blas.limit_worker()
