import os
import sys
import threading

import pytest

from audiosep.compute.threads import alongside, parallel_map, parallel_stream, using_threads

from support import python

# In a process of its own, and with BLAS never limited by its main thread: that would keep control of it.
OVERLAPPING_CALLS = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info, threadpool_limits
from audiosep.compute.threads import using_threads

def show():
    print(max(library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"))

with ThreadPoolExecutor(1) as starter:
    starter.submit(threadpool_limits, 3).result()
show()
threads = {name: ThreadPoolExecutor(1) for name in "ab"}
calls = {name: using_threads(2) for name in "ab"}
for name in "ab":
    threads[name].submit(calls[name].__enter__).result()
    show()
for name in "ab":
    threads[name].submit(calls[name].__exit__, None, None, None).result()
    show()
with threadpool_limits(2):
    show()
    with using_threads(2):
        show()
    show()
"""


@pytest.mark.skipif(sys.platform == "darwin", reason="Accelerate has no thread setting")
def test_blas_is_limited_until_the_last_caller_leaves_and_is_then_the_programs_again():
    before, a_in, b_in, a_out, b_out, limited_by_program, inside, after = map(int, python(OVERLAPPING_CALLS).split())
    assert (before, a_in, b_in, a_out, b_out) == (3, 1, 1, 1, 3)
    assert (limited_by_program, inside, after) == (2, 1, 2)


@pytest.mark.parametrize("mapper", [parallel_map, parallel_stream])
def test_threads_keep_order_and_pass_errors_on(mapper):
    with using_threads(3):
        assert list(mapper(lambda n: sum(mapper(abs, range(n))), range(30))) == [n * (n - 1) // 2 for n in range(30)]
        with pytest.raises(ZeroDivisionError):
            list(mapper(lambda n: 1 / (n - 7), range(30)))


def test_a_task_runs_alongside_a_block_and_passes_its_error_on():
    both = threading.Barrier(2, timeout=10)
    with using_threads(2), alongside(both.wait):
        both.wait()
    for threads in (1, 2):
        with pytest.raises(ZeroDivisionError), using_threads(threads), alongside(lambda: 1 / 0):
            pass


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity here")
def test_threads_follow_cpu_affinity():
    pin = "import os, audiosep; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert python(f"{pin}; print(audiosep.compute.threads.thread_count())") == "1"
