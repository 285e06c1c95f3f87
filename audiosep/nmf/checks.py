"""Validation at the solver's door. Everything behind it trusts its arguments."""

import math
from typing import Any, NoReturn

import numpy as np

from ..compute.tensors import check_device, is_sparse_tensor, is_tensor, to_device, to_numpy, to_scipy
from ..errors import InputError, check_integer, check_number
from .arrays import Array, is_sparse, like, namespace, total
from .losses import check_loss
from .views import Data

MAX_RANK = 4096
MAX_WEIGHT = 1e12
FLOOR = 1e-9
MAX_COST_DIGITS = 290  # leaves a double room for the sum over all entries

Shape = tuple[int | None, ...]  # None stands for any size


def check_rank(rank: Any) -> int:
    return check_integer("rank", rank, 1, MAX_RANK)


def check_weight(name: str, value: float) -> float:
    return check_number(name, value, 0, MAX_WEIGHT)


def check_floor(floor: float) -> float:
    return check_number("floor", floor, 1e-12, 1e3)


def generators(seed: int | None, count: int) -> list[np.random.Generator]:
    """Independent sources of chance. A `seed` of None gives new ones every time."""
    if seed is not None:
        seed = check_integer("seed", seed, 0)
    return np.random.default_rng(seed).spawn(count)


def as_floats(name: str, value: Any, shape: Shape | None = (None, None)) -> Array:
    """`value` in float32 or float64, as a NumPy array, a CSC matrix or a dense tensor of that shape."""
    value = _as_array(name, value)
    is_real = not value.is_complex() if is_tensor(value) else value.dtype.kind in "biuf"
    if not is_real:
        raise InputError(f"{name} has dtype {value.dtype}: give real numbers (for a spectrum, abs({name}))")
    _check_shape(name, tuple(value.shape), shape)

    if is_tensor(value):
        is_single = value.is_floating_point() and value.itemsize <= 4
        return value.float() if is_single else value.double()
    is_single = value.dtype.kind == "f" and value.dtype.itemsize <= 4
    dtype = np.float32 if is_single else np.float64
    if not is_sparse(value):
        return value.astype(dtype, copy=False)
    value = value.astype(dtype).tocsc()
    value.sum_duplicates()
    return value


def check_entries(name: str, value: Array) -> float:
    """The sum of `value`, whose entries must be finite and non-negative."""
    entries = value.data if is_sparse(value) else value
    if not math.prod(entries.shape):
        return 0.0
    with np.errstate(all="ignore"):
        if not float(entries.min()) >= 0:
            _refuse_first_bad_entry(name, value)
        entry_sum = float(total(entries))
        if not math.isfinite(entry_sum):  # perhaps only single precision overflowed
            entry_sum = float(entries.sum(dtype=namespace(entries).float64))
    if not math.isfinite(entry_sum):
        _refuse_first_bad_entry(name, value)
    return entry_sum


def check_matrix(name: str, value: Any, shape: Shape = (None, None)) -> np.ndarray:
    """`value` as a dense, non-negative NumPy array."""
    value = as_floats(name, to_numpy(value), shape)
    check_entries(name, value)
    return value.toarray() if is_sparse(value) else value


def check_data(V: Array, loss: str | float, floor: float = FLOOR, weights: Any = None, device: Any = None) -> Data:
    """What the solver fits, given V from `as_floats`: scaled to a mean of one, so level never matters."""
    beta = check_loss(loss)
    if is_sparse(V):
        _check_sparse_options(loss, beta, weights, device)
    if device is not None:
        V = to_device(V, check_device(device))

    present = math.prod(V.shape)
    if weights is not None:
        weights = like(check_matrix("weights", weights, tuple(V.shape)), V)
        V = namespace(V).where(weights > 0, V, 0)
        present = int((weights > 0).sum())
        if not present:
            raise InputError("weights are all zero: give at least one entry a positive weight")

    mean = check_entries("V", V) / present
    is_silent = mean < namespace(V).finfo(V.dtype).tiny
    scale = 1.0 if is_silent else mean
    if beta * math.log10(scale) > MAX_COST_DIGITS:
        raise InputError(f"V has a mean of {mean:g}, so its cost would overflow: bring it nearer to one")
    return Data(V, beta, scale, floor, weights)


def check_fixed(fixed: Any, given: int, rank: int) -> np.ndarray:
    """The indices of the templates that may move, when W has `given` columns."""
    if fixed is None or fixed is False:
        return np.arange(rank)
    if not given:
        raise InputError(f"fixed is {fixed!r}, but there is no W: give the templates to hold as W")
    if fixed is True:
        return np.arange(given, rank)
    if isinstance(fixed, int | np.integer):
        return np.arange(check_integer("fixed", fixed, 0, given), rank)

    moving = np.ones(rank, bool)
    try:
        moving[:given][list(fixed) if isinstance(fixed, tuple) else fixed] = False
    except IndexError, TypeError:
        remedy = f"give True, a count, or indices or a mask of W's {given} columns"
        raise InputError(f"fixed is {fixed!r}: {remedy}") from None
    return np.flatnonzero(moving)


def check_graph(graph: Any, size: int) -> Any:
    """`graph` as a symmetric CSR matrix over `size` columns."""
    from scipy import sparse

    graph = sparse.csr_array(to_numpy(as_floats("graph", graph, (size, size))))
    check_entries("graph", graph)
    if abs(graph - graph.T).max() > 1e-6 * graph.max():
        raise InputError("graph is not symmetric: use graph.maximum(graph.T)")
    return graph


def _as_array(name: str, value: Any) -> Array:
    if is_sparse_tensor(value):
        if value.ndim != 2 or value.dense_dim():
            raise InputError(f"{name} is a sparse tensor, but not a plain matrix: use {name}.to_dense()")
        return to_scipy(value)
    if is_tensor(value):
        check_device(value.device)
        return value.detach()
    if is_sparse(value):
        return value
    try:
        return np.asarray(value)
    except ValueError:
        raise InputError(f"{name} has rows of different lengths: give a rectangular array") from None
    except RuntimeError, TypeError:  # a list of tensors that NumPy cannot read
        raise InputError(f"{name} cannot be read as an array: give one array or one tensor") from None


def _check_shape(name: str, found: tuple[int, ...], wanted: Shape | None) -> None:
    if wanted is not None:
        sizes_fit = all(size in (None, actual) for size, actual in zip(wanted, found, strict=False))
        if len(found) != len(wanted) or not sizes_fit:
            sizes = ", ".join("any" if size is None else str(size) for size in wanted)
            raise InputError(f"{name} has shape {found}: give an array of shape ({sizes})")
    if 0 in found:
        raise InputError(f"{name} is empty, with shape {found}: give at least one entry")


def _refuse_first_bad_entry(name: str, value: Array) -> NoReturn:
    if is_sparse(value):
        stored = value.tocoo()
        first = _first_bad(stored.data)
        position = [stored.row[first], stored.col[first]]
        entry = stored.data[first]
    else:
        dense = to_numpy(value)
        position = list(np.unravel_index(_first_bad(dense), dense.shape))
        entry = dense[*position]
    remedy = "every entry must be finite and at least 0"
    if name == "V" and np.isnan(entry):
        remedy += "; mark missing ones with a zero in weights="
    raise InputError(f"{name}[{', '.join(map(str, position))}] is {entry:g}: {remedy}")


def _first_bad(entries: np.ndarray) -> int:
    return int(np.argmin((entries >= 0) & np.isfinite(entries)))


def _check_sparse_options(loss: str | float, beta: float, weights: Any, device: Any) -> None:
    if beta not in (1, 2):
        obstacle = f"loss={loss!r}"
    elif weights is not None:
        obstacle = "weights"
    elif device is not None:
        obstacle = "device"
    else:
        return
    cause = f"V is sparse, which suits only the plain 'kl' and 'frobenius' losses, not {obstacle}"
    raise InputError(f"{cause}: use V.toarray(), or to_dense() for a tensor")
