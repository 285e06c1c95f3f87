"""Holding BLAS to one thread while any call of ours runs, and leaving it as it was.

OpenBLAS has one setting for the process, which threadpoolctl lets only the thread that changed it change back.
The first caller need not be the last to leave, so a thread of its own holds that limit for them all.
MKL has a setting for each thread, so every caller also limits whatever it still finds unlimited.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController


class BlasLimit:
    """There is one for the process, which counts the callers."""

    def __init__(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        self._lock = threading.Lock()
        self._callers = 0

    @contextmanager
    def held(self) -> Iterator[None]:
        """Run the block with BLAS on one thread. Blocks may nest, and overlap in any order between threads."""
        try:
            with self._lock:
                self._callers += 1
                if self._callers == 1:
                    self._holder = _Holder(self._blas)
                    self._holder.acquire()
            with _limited_from_this_thread(self._blas):
                yield
        finally:
            with self._lock:
                self._callers -= 1
                if self._callers == 0:
                    self._holder.release()


class _Holder(threading.Thread):
    def __init__(self, blas: ThreadpoolController) -> None:
        super().__init__(name="audiosep-blas", daemon=True)
        self._blas = blas
        self._limited = threading.Event()
        self._released = threading.Event()

    def acquire(self) -> None:
        self.start()
        self._limited.wait()

    def release(self) -> None:
        self._released.set()
        if self.is_alive():  # Ctrl-C can come before it has started
            self.join()

    def run(self) -> None:
        try:
            with _limited_from_this_thread(self._blas):
                self._limited.set()
                self._released.wait()
        finally:
            self._limited.set()  # an error must not leave the caller waiting


def _limited_from_this_thread(blas: ThreadpoolController) -> ExitStack:
    """It later restores only what it has really changed, and so never undoes another thread's restoring."""
    limits = ExitStack()
    for library in blas.lib_controllers:
        if library.num_threads == 1:
            continue
        with ExitStack() as attempt:
            attempt.enter_context(blas.select(filepath=library.filepath).limit(limits=1))
            if library.num_threads == 1:  # or else another thread of the program has control
                limits.push(attempt.pop_all())
    return limits
