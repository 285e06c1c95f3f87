"""The two executors that the command line offers."""

import gc
import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from ..errors import InputError

CONNECT_SECONDS = 10


@contextmanager
def local_workers(count: int) -> Iterator[Executor]:
    others = multiprocessing.active_children()
    with _Workers(count, multiprocessing.get_context("spawn"), _follow_parent, gc.get_threshold()) as executor:
        try:
            yield executor
        except BaseException:
            for child in set(multiprocessing.active_children()).difference(others):
                child.terminate()
            raise


@contextmanager
def dask_workers(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: run `pip install 'dask[distributed]'`") from None
    logging.getLogger("distributed").setLevel(logging.ERROR)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}: start one with `dask scheduler`") from None
    with client:
        yield client.get_executor(pure=False)


class _Workers(ProcessPoolExecutor):
    def submit(self, task: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        return super().submit(_tidily, task, *args, **kwargs)


def _tidily(task: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A worker that is terminated during a task first removes its unfinished files."""

    def unwind(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the pool sends another as soon as any worker is gone
        raise KeyboardInterrupt

    try:
        signal.signal(signal.SIGTERM, unwind)
        return task(*args, **kwargs)
    except KeyboardInterrupt:
        os._exit(1)
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _follow_parent(*collection: int) -> None:
    """Collect garbage as seldom as the parent does, leave Ctrl-C to it, and never outlive it."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    gc.set_threshold(*collection)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
