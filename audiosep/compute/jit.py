"""Compiling with numba. Importing this module imports numba.

Kernels are serial and release the GIL, because numba's own threads are not safe under forks or
concurrent callers.
"""

import hashlib
import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np

from .lanes import BYTES, CACHE_LINE

_KERNEL_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
_RELATIVE_IMPORT = re.compile(r"^ *from (\.+)([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

# For functions that only kernels call.
helper = numba.njit(forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` when it is first called, and keep the result on disk.

    numba's cache watches only the kernel's own file, so after an upgrade it would keep old helpers and
    constants. It names its files after the function, so the name gets a digest of all that the file imports.
    """
    try:
        function.__qualname__ += "_" + source_digest(Path(function.__code__.co_filename))
        return numba.njit(cache=True, **_KERNEL_OPTIONS)(function)
    except OSError, RuntimeError:  # no source files, or nowhere to write a cache
        return numba.njit(**_KERNEL_OPTIONS)(function)


def aligned(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """An uninitialised array, (*shape, one vector of `dtype`), that starts on a cache line."""
    size = math.prod(shape) * BYTES
    raw = np.empty(size + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(*shape, -1)


@cache
def source_digest(module: Path) -> str:
    """A digest of the file `module`, and of every file of its package that it imports, directly or not."""
    sources: dict[Path, bytes] = {}
    waiting = [module]
    while waiting:
        path = waiting.pop()
        if path not in sources:
            sources[path] = path.read_bytes()
            waiting.extend(_imported_files(path, sources[path].decode()))
    return hashlib.sha256(b"".join(sources.values())).hexdigest()[:12]


def _imported_files(path: Path, source: str) -> Iterator[Path]:
    for dots, dotted_name, names in _RELATIVE_IMPORT.findall(source):
        origin = path.parents[len(dots) - 1].joinpath(*dotted_name.split("."))
        if origin.is_dir():
            submodules = [origin / name for name in re.findall(r"\w+", names)]
            candidates = [origin / "__init__.py"]
            candidates += [submodule.with_suffix(".py") for submodule in submodules]
            candidates += [submodule / "__init__.py" for submodule in submodules]
        else:
            candidates = [origin.with_suffix(".py")]
        yield from filter(Path.is_file, candidates)
