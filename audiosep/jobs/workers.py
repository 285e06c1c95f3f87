"""Worker processes on this machine, of which any may die.

In a `ProcessPoolExecutor` one death fails every task, with no telling which caused it, and Windows allows it
61 workers. Here a thread looks after each process, so a death costs one attempt at one task.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from ..errors import InputError

ATTEMPTS = 3


class LocalWorkers(Executor):
    """Up to `count` processes, for use in a `with` block. A task must return its errors: one that raises is a death."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, "audiosep-worker")
        self._workers: dict[int, _Worker] = {}  # by the thread that looks after each
        self._lock = threading.Lock()
        self._stopped = False

    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        """Call `task` with `args` and `kwargs` in a worker, and again in a new one if that dies."""
        return self._threads.submit(self._run, partial(task, *args, **kwargs))

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if error_type:
            with self._lock:
                self._stopped = True
                for worker in self._workers.values():
                    worker.process.terminate()
        self._threads.shutdown()
        for worker in self._workers.values():
            worker.connection.close()  # all first, so that they exit side by side
        for worker in self._workers.values():
            worker.process.join()

    def _run(self, task: Callable[[], Any]) -> Any:
        for _ in range(ATTEMPTS):
            worker = self._own_worker()
            try:
                worker.connection.send(task)
                return worker.connection.recv()
            except EOFError, OSError:
                self._forget_own_worker()
        raise InputError(f"its worker died {ATTEMPTS} times, perhaps for lack of memory: try it with fewer --jobs")

    def _own_worker(self) -> _Worker:
        thread = threading.get_ident()
        with self._lock:
            if self._stopped:
                raise CancelledError
            if thread not in self._workers:
                self._workers[thread] = _Worker()
            return self._workers[thread]

    def _forget_own_worker(self) -> None:
        with self._lock:
            worker = self._workers.pop(threading.get_ident())
        worker.connection.close()
        worker.process.join()


class _Worker:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.connection, far_end = context.Pipe()
        self.process = context.Process(target=_serve, args=(far_end, gc.get_threshold()))
        self.process.start()
        far_end.close()  # now the pipe ends when the process does


def _serve(connection: Connection, gc_threshold: tuple[int, int, int]) -> None:
    """A worker's life. It collects garbage as seldom as its parent, leaves Ctrl-C to it, and never outlives it."""
    gc.set_threshold(*gc_threshold)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError, KeyboardInterrupt):
        signal.signal(signal.SIGTERM, _unwind)
        while True:
            task = connection.recv()
            connection.send(task())
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def _unwind(*_: object) -> None:
    """A worker that is terminated during a task first removes its unfinished files."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a second signal must not cut that short
    raise KeyboardInterrupt


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
