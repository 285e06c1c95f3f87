"""The few operations that NumPy and PyTorch spell differently. The solver uses no others."""

import sys
from typing import Any

import numpy as np

from ..compute.tensors import is_tensor, to_device, to_numpy

type Array = Any  # a NumPy array or a PyTorch tensor
type Number = Any  # a float, or a tensor of no axes that may not have been computed yet


def is_sparse(x: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(x)


def namespace(x: Array) -> Any:
    """The library that x belongs to."""
    return sys.modules["torch"] if is_tensor(x) else np


def copy(x: Array) -> Array:
    return x.clone() if is_tensor(x) else x.copy(order="K")


def log(x: Array) -> Array:
    return namespace(x).log(x)


def double(x: Array) -> Array:
    xp = namespace(x)
    return xp.asarray(x, dtype=xp.float64)


def total(x: Array) -> Number:
    """The sum of a matrix: each row's in its own precision, which is quick, then those in double."""
    return double(x.sum(axis=-1)).sum()


def fetched(*numbers: Number) -> list[float]:
    """As floats, with one wait for the device."""
    on_device = [number for number in numbers if is_tensor(number)]
    values = iter(namespace(on_device[0]).stack(on_device).tolist() if on_device else [])
    return [next(values) if is_tensor(number) else float(number) for number in numbers]


def identity(matrix: Array) -> Array:
    """In the shape, precision and device of a square `matrix`."""
    return namespace(matrix).eye(len(matrix), dtype=matrix.dtype, device=matrix.device)


def index_of(rows: np.ndarray) -> slice | list[int]:
    """Rising `rows`, as a slice where they have no gaps: a list would have to be sent to the device."""
    if len(rows) and rows[-1] - rows[0] == len(rows) - 1:
        return slice(int(rows[0]), int(rows[-1]) + 1)
    return rows.tolist()


def solve(A: Array, B: Array) -> Array:
    """A⁻¹B. PyTorch's plain `solve` waits for the device, to see whether A was singular."""
    return namespace(A).linalg.solve_ex(A, B).result if is_tensor(A) else np.linalg.solve(A, B)


def row_sums(x: Array) -> Array:
    """As a column, (rows, 1)."""
    return x.sum(axis=1)[:, None]


def squared_lengths(rows: Any) -> np.ndarray:
    """Of a NumPy or sparse matrix's rows."""
    squares = rows.multiply(rows) if is_sparse(rows) else rows * rows
    return np.asarray(squares.sum(axis=1)).ravel()


def smallest(x: Array) -> float:
    """The floor for factors: a zero would never move again, and a product of two must stay normal."""
    return 1e-15 if x.dtype.itemsize == 4 else 1e-30


def floored(x: Array) -> Array:
    return x.clamp(min=smallest(x)) if is_tensor(x) else np.maximum(x, smallest(x))


def like(x: Array, model: Array) -> Array:
    """A NumPy or SciPy array in the library, precision and device of `model`."""
    if not is_tensor(model):
        return x.astype(model.dtype, copy=False) if is_sparse(x) else np.ascontiguousarray(x, model.dtype)
    if not is_sparse(x):
        return model.new_tensor(np.ascontiguousarray(x))
    x = x.tocoo()
    entries = namespace(model).sparse_coo_tensor(np.stack([x.row, x.col]), x.data, x.shape, check_invariants=False)
    return entries.to(model)


def returned_like(result: Array, given: Any) -> Array:
    """Callers who gave a tensor get tensors back, and all others get NumPy arrays."""
    if not is_tensor(given):
        return to_numpy(result)
    return result if is_tensor(result) else to_device(result, given.device)
