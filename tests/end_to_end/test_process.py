"""audiosep as a guest in someone else's process."""

import multiprocessing
import re
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import audiosep

from support import ROOT, duet, python

MIX = duet(20).sum(axis=0)
LAYERS = [
    "version errors",
    "compute",
    "io nmf",
    "signal marks",
    "dictionaries spatial",
    "separation denoising",
    "plots",
    "output",
    "jobs editor",
    "cli",
]


def work(threads=2):
    return audiosep.separate(MIX, 8000, threads=threads).sources


def test_concurrent_callers_agree_and_leave_blas_as_it_was():
    expected = work()
    before = threadpool_info()
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(work, [1, 2, 3, 2])), [expected] * 4)
        assert threadpool_info() == before


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_worker_processes_agree(method):
    expected = work()
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        np.testing.assert_array_equal(pool.submit(work).result(120), expected)


def test_heavy_libraries_wait_until_they_are_needed():
    loaded = python("import sys, audiosep.cli; print(*sys.modules)").split()
    heavy = {"av", "distributed", "flask", "librosa", "matplotlib", "numba", "scipy", "sklearn", "torch", "waitress"}
    assert not heavy & set(loaded)


def test_it_works_with_nowhere_to_cache_its_kernels():
    code = """
import numba.core.caching, audiosep
numba.core.caching.CacheImpl._locator_classes = []
print(audiosep.factorize([[2.0]], 1).H.round(3).item())
"""
    assert python(code) == "2.0"


def test_without_the_extras_there_is_one_clear_line(refused, monkeypatch):
    for module in ("torch", "distributed"):
        monkeypatch.setitem(sys.modules, module, None)
    assert "pip install torch" in refused("separate", "mix.wav", "--device", "cuda")
    assert "dask[distributed]" in refused("separate", "mix.wav", "--scheduler", "tcp://127.0.0.1:1")


@pytest.mark.parametrize("command", [("separate", "--no-plots"), ("denoise",), ("learn", "-o", "a.npz")])
def test_memory_does_not_grow_with_length(cli, monkeypatch, command):
    monkeypatch.setattr("audiosep.io.recording.KEPT", 0)
    cli(*command, "mix.wav")
    peaks = []
    for minutes in (6, 18):
        audiosep.save("mix.wav", np.tile(MIX, 3 * minutes), 8000)
        tracemalloc.start()
        cli(*command, "mix.wav", "--overwrite", "--threads", 1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 10e6  # the extra audio is 23 MB


def test_imports_point_only_downwards():
    height = {name: level for level, names in enumerate(LAYERS) for name in names.split()}
    for path in (ROOT / "audiosep").rglob("*.py"):
        parts = path.relative_to(ROOT / "audiosep").with_suffix("").parts
        outward = re.findall(rf"from \.{{{len(parts)}}}(?: import )?(\w+)", path.read_text(encoding="utf-8"))
        assert parts[0].startswith("__") or all(height[name] < height[parts[0]] for name in outward), path
