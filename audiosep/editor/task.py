"""Long work in the background, which tells its progress and can be cancelled."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError

Work = Callable[[Callable[[float], None]], None]


class Task:
    """Runs `work` with a function to call with the fraction that is done. That raises once the task is cancelled."""

    def __init__(self, number: int, kind: str, work: Work) -> None:
        self.number = number
        self.kind = kind
        self.fraction = 0.0
        self.error: Exception | None = None
        self._is_cancelled = False
        self._thread = threading.Thread(target=self._run, args=[work])
        self._thread.start()

    @property
    def status(self) -> str:
        if self._thread.is_alive():
            return "cancelling" if self._is_cancelled else "running"
        if isinstance(self.error, CancelledError):
            return "cancelled"
        return "failed" if self.error else "done"

    @property
    def is_over(self) -> bool:
        return not self._thread.is_alive()

    def cancel(self) -> None:
        self._is_cancelled = True

    def wait(self) -> None:
        self._thread.join()

    def _run(self, work: Work) -> None:
        try:
            work(self._report)
        except Exception as error:  # the page tells of it
            self.error = error

    def _report(self, fraction: float) -> None:
        if self._is_cancelled:
            raise CancelledError
        self.fraction = fraction
