"""Clocks and meters that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

# Run from a small parent: a child's peak memory starts at its parent's.
PEAK_MEMORY = "import os, subprocess, sys; print(os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)[2].ru_maxrss)"


class Usage(NamedTuple):
    seconds: float
    megabytes: int  # at the peak


def best_time(call: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def measured(*line: object, **environment: str) -> Usage:
    """What a whole process uses."""
    command = [sys.executable, "-S", "-c", PEAK_MEMORY, *map(str, line)]
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if "error" in done.stderr.lower():
        sys.exit(done.stderr)
    kilobytes = int(done.stdout.split()[-1])
    return Usage(seconds, kilobytes // 1024)
