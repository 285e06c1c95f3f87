"""PyTorch at the door: callers' tensors, devices and their errors. Only a `device` ever imports it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..errors import InputError

# PyTorch has a class for this error only on CUDA. On other devices it is a plain RuntimeError.
_OUT_OF_MEMORY = ("out of memory", "can't allocate memory", "not enough memory")


def is_tensor(x: object) -> bool:
    return "torch" in sys.modules and isinstance(x, sys.modules["torch"].Tensor)


def is_sparse_tensor(x: Any) -> bool:
    return is_tensor(x) and x.layout != sys.modules["torch"].strided


def to_numpy(x: Any) -> Any:
    """A tensor as a dense array, without its gradients. Anything else stays as it is."""
    if not is_tensor(x):
        return x
    if x.dtype == sys.modules["torch"].bfloat16:  # NumPy has no such type
        x = x.float()
    return x.to_dense().numpy(force=True)


def to_scipy(matrix: Any) -> Any:
    """A sparse tensor of two sparse axes as a SciPy matrix."""
    from scipy import sparse

    entries = matrix.detach().to_sparse_coo().coalesce()
    rows, columns = to_numpy(entries.indices())
    return sparse.coo_array((to_numpy(entries.values()), (rows, columns)), tuple(matrix.shape))


def check_device(device: Any) -> Any:
    """PyTorch's device of that name, if the solver can run on it."""
    try:
        import torch
    except ImportError:
        raise InputError(f"device is {device!r}, which needs PyTorch: run `pip install torch`") from None
    try:
        found = torch.empty(0, device=device).device
    except AssertionError, ImportError, RuntimeError, TypeError:
        raise InputError(f"device is {device!r}, but PyTorch finds no such device here: leave it out") from None
    try:
        torch.zeros(1, dtype=torch.float64, device=found).item()
    except RuntimeError, TypeError:  # Apple's MPS, above all
        raise InputError(f"device '{found}' cannot compute in float64, which the solver needs: use the CPU") from None
    return found


def to_device(x: Any, device: Any) -> Any:
    """An array or a tensor as a tensor on a device that is known to work."""
    if is_tensor(x):
        return x.to(device)
    return sys.modules["torch"].tensor(np.ascontiguousarray(x), device=device)


@contextmanager
def memory_errors() -> Iterator[None]:
    """Turn PyTorch's ways to run out of memory into one line with a remedy."""
    try:
        yield
    except RuntimeError as error:
        if not any(phrase in str(error) for phrase in _OUT_OF_MEMORY):
            raise
        raise InputError("PyTorch ran out of memory: free some on the device, or fit without PyTorch") from error
