"""Our own threads over single-threaded BLAS.

Work is cut into pieces by its size alone and results come back in order, so the thread count never
changes a result.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

from ..errors import check_integer
from .blas import BlasLimit

MAX_THREADS = 1024
MOST_AHEAD = 4  # items of a stream that are worked on at once, which bounds memory
QUEUED = 1  # more of them, so that no thread waits for the consumer
_allowed: ContextVar[int | None] = ContextVar("threads", default=None)


def thread_count() -> int:
    """The innermost `using_threads` setting, or else the CPUs that this process may run on."""
    return _allowed.get() or os.process_cpu_count() or 1


@contextmanager
def using_threads(threads: int | None) -> Iterator[None]:
    """Run the block on `threads` threads; None keeps the surrounding setting."""
    count = thread_count() if threads is None else check_integer("threads", threads, 1, MAX_THREADS)
    token = _allowed.set(count)
    try:
        with _shared().blas_limit.held():
            yield
    finally:
        _allowed.reset(token)


def even_spans(count: int, parts: int) -> list[tuple[int, int]]:
    """range(`count`) cut into `parts` spans of (start, stop), whose lengths differ by one at most."""
    return list(pairwise(count * part // parts for part in range(parts + 1)))


def parallel_map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`function` of each of `items`, on several threads, the caller's among them. Nested calls run on one."""
    count = min(thread_count(), len(items))
    if count <= 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = deque(enumerate(items))

    def work() -> None:
        try:
            with using_threads(1):
                while True:
                    try:
                        index, item = waiting.popleft()
                    except IndexError:
                        return
                    results[index] = function(item)
        finally:
            waiting.clear()  # after an error or Ctrl-C, the others stop too

    helpers = [_shared().pool.submit(work) for _ in range(count - 1)]
    work()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return results


def parallel_stream[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`function` of each of `items`, lazily, working a few items ahead of the consumer."""
    count = min(thread_count(), MOST_AHEAD)
    if count == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(count, "audiosep-stream")
    ahead: deque[Future[Result]] = deque()
    try:
        for item in items:
            ahead.append(pool.submit(_alone, function, item))
            if len(ahead) > count + QUEUED:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def alongside(task: Callable[[], object]) -> Iterator[None]:
    """Run `task` while the block runs, or after it if there is only one thread."""
    if thread_count() == 1:
        yield
        task()
        return
    running = _shared().pool.submit(task)
    try:
        yield
    finally:
        wait([running])
    running.result()


def _alone[Item, Result](function: Callable[[Item], Result], item: Item) -> Result:
    with using_threads(1):
        return function(item)


class _Shared:
    """What all callers in a process share."""

    def __init__(self) -> None:
        self.pool = ThreadPoolExecutor(MAX_THREADS, "audiosep")  # threads start only when needed
        self.blas_limit = BlasLimit()


_states: dict[int, _Shared] = {}


def _shared() -> _Shared:
    pid = os.getpid()  # a forked child inherits no threads, so it starts afresh
    return _states.get(pid) or _states.setdefault(pid, _Shared())
