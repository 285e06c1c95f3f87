"""A Dask cluster as an executor. Dask itself gives a dead worker's tasks to another."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any

from ..errors import InputError

CONNECT_SECONDS = 10
POLL_SECONDS = 2


@contextmanager
def dask_workers(address: str, on_waiting: Callable[[str], object]) -> Iterator[Executor]:
    """An executor on the scheduler at `address`. `on_waiting` gets a message each time it is left with no workers.

    That is no error, since workers that are queued or scaled on demand come later.
    """
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: run `pip install 'dask[distributed]'`") from None
    for logger in ("distributed", "distributed.client"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)  # each file's outcome says what became of it
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"no Dask scheduler answers at {address}: start one with `dask scheduler`") from None
    message = f"the scheduler has no workers, so this run is waiting: start one with `dask worker {address}`"
    finished = threading.Event()
    with client:
        threading.Thread(target=_watch, args=(client, finished, lambda: on_waiting(message)), daemon=True).start()
        try:
            yield client.get_executor(pure=False)
        finally:
            finished.set()


def _watch(client: Any, finished: threading.Event, on_no_workers: Callable[[], object]) -> None:
    had_workers = True
    while not finished.is_set():
        with suppress(Exception):  # if the scheduler has gone, the files' outcomes say so
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                on_no_workers()
            had_workers = has_workers
        finished.wait(POLL_SECONDS)
