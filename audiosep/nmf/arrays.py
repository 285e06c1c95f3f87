"""The few operations that NumPy and PyTorch spell differently. The solver uses no others."""

import sys
from typing import Any, TypeAlias

import numpy as np

from ..errors import InputError

Array: TypeAlias = Any  # a NumPy array or a PyTorch tensor


def is_tensor(x: object) -> bool:
    return "torch" in sys.modules and isinstance(x, sys.modules["torch"].Tensor)


def is_sparse(x: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(x)


def namespace(x: Array) -> Any:
    return sys.modules["torch"] if is_tensor(x) else np


def log(x: Array) -> Array:
    return namespace(x).log(x)


def double(x: Array) -> Array:
    xp = namespace(x)
    return xp.asarray(x, dtype=xp.float64)


def total(x: Array) -> float:
    """The sum of a matrix: each row's in its own precision, which is quick, then those in double."""
    return float(double(x.sum(axis=-1)).sum())


def squared_lengths(rows: Any) -> np.ndarray:
    """Of a NumPy or sparse matrix's rows."""
    return np.asarray((rows.multiply(rows) if is_sparse(rows) else rows * rows).sum(axis=1)).ravel()


def smallest(x: Array) -> float:
    """The floor for factors: a zero would never move again, and a product of two must stay normal."""
    return 1e-15 if x.dtype.itemsize == 4 else 1e-30


def floored(x: Array) -> Array:
    return x.clamp(min=smallest(x)) if is_tensor(x) else np.maximum(x, smallest(x))


def to_numpy(x: Array) -> Array:
    return x.detach().cpu().numpy() if is_tensor(x) else x


def like(x: Array, model: Array) -> Array:
    """A NumPy or SciPy array in the library, precision and device of `model`."""
    if not is_tensor(model):
        return x.astype(model.dtype, copy=False) if is_sparse(x) else np.ascontiguousarray(x, model.dtype)
    if not is_sparse(x):
        return model.new_tensor(np.ascontiguousarray(x))
    x = x.tocoo()
    entries = namespace(model).sparse_coo_tensor(np.stack([x.row, x.col]), x.data, x.shape, check_invariants=False)
    return entries.to(model)


def check_device(device: Any) -> Any:
    """PyTorch's device of that name, if it can be used."""
    try:
        import torch
    except ImportError:
        raise InputError(f"device is {device!r}, which needs PyTorch: run `pip install torch`") from None
    try:
        return torch.empty(0, device=device).device
    except (AssertionError, ImportError, RuntimeError, TypeError):
        raise InputError(f"device is {device!r}, but PyTorch finds no such device here: leave it out") from None


def to_device(x: Array, device: Any) -> Array:
    device = check_device(device)
    return x.to(device) if is_tensor(x) else sys.modules["torch"].tensor(np.ascontiguousarray(x), device=device)
