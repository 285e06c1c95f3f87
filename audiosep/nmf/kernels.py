"""The solver's compiled inner loops. Importing this module imports numba."""

import math
from typing import Any

import numba
from numba.extending import overload

from ..compute import lanes
from ..compute.jit import helper, kernel
from ..compute.lanes import BYTES, at_least, load, prefetch, repeat, store
from . import arrays, losses, penalties, ratios

ROWS = 32  # of a panel at a time, so that both parts stay in the first-level cache

_is_parts = helper(losses.is_parts)
_is_divergence = helper(losses.is_divergence)
_kl_divergence = helper(losses.kl_divergence)
_frobenius_divergence = helper(losses.frobenius_divergence)
_beta_parts = helper(losses.beta_parts)
_beta_divergence = helper(losses.beta_divergence)
_carried = helper(ratios.carried)
_smoothed_ratio = numba.njit(inline="always")(penalties.smoothed_ratio)


@overload(arrays.log, inline="always")
def _log_of_lanes(x):  # type: ignore[no-untyped-def]
    return lambda x: lanes.log(x)


@overload(ratios.bounded, inline="always")
def _bounded_lanes(ratio):  # type: ignore[no-untyped-def]
    return lambda ratio: lanes.clip(ratio, ratios.LEAST_RATIO, ratios.MOST_RATIO)


@helper
def _product(C: Any, row: int, first: int, count: int, panel: Any, start: Any) -> Any:
    """start + C[row : row + 4, first : first + count] @ panel[:count], as four rows of lanes."""
    a = b = c = d = start
    for j in range(count):
        values = load(panel, j, 0)
        a = a + repeat(C, row, first + j) * values
        b = b + repeat(C, row + 1, first + j) * values
        c = c + repeat(C, row + 2, first + j) * values
        d = d + repeat(C, row + 3, first + j) * values
    return a, b, c, d


@helper
def _project(out: Any, Y: Any, first: int, count: int, part: Any, zero: Any) -> None:
    """out += Y[:, first : first + count] @ part[:count]"""
    for k in range(0, len(Y), 4):
        a, b, c, d = _product(Y, k, first, count, part, zero)
        store(out, k, 0, load(out, k, 0) + a)
        store(out, k + 1, 0, load(out, k + 1, 0) + b)
        store(out, k + 2, 0, load(out, k + 2, 0) + c)
        store(out, k + 3, 0, load(out, k + 3, 0) + d)


@kernel
def pack(V: Any, scale: Any, floor: Any, panels: Any, first: int, last: int) -> None:
    """Copy V / scale + floor into panels of one vector's width, padded with the floor."""
    _, height, width = panels.shape
    for index in range(first, last):
        panel, source = panels[index], V[:, index * width : (index + 1) * width]
        direct = source.shape[1] == width and source.strides[1] == source.itemsize
        for top in range(0, height, ROWS):
            out, rows = panel[top : top + ROWS], source[top : top + ROWS]
            for row in range(len(out)):
                store(out, row, 0, 0)
            for lane in range(0 if direct else rows.shape[1]):
                for row in range(len(rows)):
                    out[row, lane] = rows[row, lane]
            for row in range(len(out)):
                values = load(rows, row, 0) if direct and row < len(rows) else load(out, row, 0)
                store(out, row, 0, values / scale + floor)


@helper
def _terms(v: Any, u: Any, beta: float, costed: bool, zero: Any) -> Any:
    """The loss's two parts and, if `costed`, its value."""
    if beta == 0:
        a, b = _is_parts(v, u)
        return a, b, _is_divergence(v, u) if costed else zero
    if beta == 1:
        return v / u, zero + 1, _kl_divergence(v, u) if costed else zero
    if beta == 2:
        return v, u, _frobenius_divergence(v, u)
    a, b = _beta_parts(v, u, beta)
    return a, b, _beta_divergence(v, u, beta) if costed else zero


@kernel
def dense_gradient(
    panels: Any,
    weights: Any,
    X: Any,
    Y: Any,
    loss: tuple[float, float, bool, bool],
    out: Any,
    scratch: Any,
    first: int,
    last: int,
) -> None:
    """Fill out[0] with P, out[1] with Q if `both`, and out[2, 0] with each column's cost if `costed`.

    The model is Yᵀ @ X + floor. Y is padded with zeros to multiples of four, and X to whole panels.
    `weights` are panels too, one under another, or empty.
    """
    beta, floor, both, costed = loss
    rank, height, width = len(Y), panels.shape[1], panels.shape[2]
    x, p, q, A, B, spare = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4], scratch[5]
    store(spare, 0, 0, 0)
    zero = load(spare, 0, 0)
    for panel in range(first, last):
        column, cost = panel * width, zero
        for k in range(rank):
            store(x, k, 0, load(X, k, column))
            store(p, k, 0, 0)
            store(q, k, 0, 0)
        for top in range(0, height, ROWS):
            V, count, subtotal = panels[panel, top:], min(ROWS, height - top), zero
            if beta == 2 and not both and not costed:
                _project(p, Y, top, count, V, zero)
                continue
            for row in range(0, count, 4):
                for later in range(row + ROWS, row + ROWS + 4):  # or memory would idle during the products
                    prefetch(V, later, 0)
                    if len(weights):
                        prefetch(weights, panel * height + top + later, 0)
                a, b, c, d = _product(Y.T, top + row, 0, rank, x, zero + floor)
                store(B, row, 0, a)
                store(B, row + 1, 0, b)
                store(B, row + 2, 0, c)
                store(B, row + 3, 0, d)
            for row in range(count):
                a, b, value = _terms(load(V, row, 0), load(B, row, 0), beta, costed, zero)
                if len(weights):
                    weight = load(weights, panel * height + top + row, 0)
                    a, b, value = a * weight, b * weight, value * weight
                store(A, row, 0, a)
                store(B, row, 0, b)
                subtotal = subtotal + value
            _project(p, Y, top, count, A, zero)
            if both:
                _project(q, Y, top, count, B, zero)
            cost = cost + subtotal
        store(out[2], 0, column, cost)
        for k in range(rank):
            store(out[0], k, column, load(p, k, 0))
            if both:
                store(out[1], k, column, load(q, k, 0))


@kernel
def sparse_kl_gradient(
    starts: Any, rows: Any, values: Any, X: Any, Y: Any, floor: float, U: Any, P: Any, first: int, last: int
) -> None:
    """Fill U with the model at the stored entries of a CSC matrix, and P. Factors come transposed."""
    for column in range(first, last):
        for entry in range(starts[column], starts[column + 1]):
            x, y, p, u = X[column], Y[rows[entry]], P[column], floor
            for k in range(len(x)):
                u += x[k] * y[k]
            U[entry] = u
            ratio = values[entry] / u
            for k in range(len(x)):
                p[k] += ratio * y[k]


@kernel
def hals_sweeps(X: Any, P: Any, gram: Any, rows: Any, sweeps: int, floor: float, scratch: Any) -> None:
    """`steps.hals` in place, one vector of columns at a time."""
    x, p, width = scratch[0], scratch[1], scratch.shape[2]
    for column in range(0, X.shape[1], width):
        count = min(width, X.shape[1] - column)
        for k in range(len(X)):
            for lane in range(count):
                x[k, lane], p[k, lane] = X[k, column + lane], P[k, column + lane]
        for _ in range(sweeps):
            for k in rows:
                residual = load(p, k, 0)
                for j in range(len(X)):
                    residual = residual - repeat(gram, k, j) * load(x, j, 0)
                store(x, k, 0, at_least(load(x, k, 0) + residual / repeat(gram, k, k), floor))
        for k in rows:
            for lane in range(count):
                X[k, column + lane] = x[k, lane]


@kernel
def carry(X: Any, stepped: Any, previous: Any, weight: float, overshoot: float, floor: float, out: Any) -> None:
    """`momentum._by_ratios`, for at least one vector of columns. The last vector overlaps the one before."""
    width = BYTES // X.itemsize
    for first in range(0, X.shape[1], width):
        column = min(first, X.shape[1] - width)
        plain = moved = load(X, 0, column) * 0
        for k in range(len(X)):
            step = load(stepped, k, column)
            further = _carried(load(X, k, column), step, load(previous, k, column), weight, overshoot)
            store(out, k, column, at_least(further, floor))
            plain, moved = plain + step, moved + further
        for k in range(len(X) if overshoot else 0):
            store(out, k, column, at_least(load(out, k, column) * (plain / moved), floor))


@kernel
def smooth_sweep(H: Any, P: Any, Q: Any, weight: Any, floor: Any, scratch: Any) -> None:
    """`steps.smoothed` in place, for the exponent ½. Q may have a single column."""
    frames = H.shape[1]
    row, moved, p, q = scratch[0], scratch[1], scratch[2], scratch[3]
    for k in range(len(H)):
        for n in range(frames):
            row[n + 1], p[n], q[n] = H[k, n], P[k, n], Q[k, min(n, Q.shape[1] - 1)]
        row[0], row[frames + 1] = row[1], row[frames]
        for first in range(2):
            for n in range(frames):  # all of them, because a loop without gaps is vectorised
                moved[n] = row[n + 1] * math.sqrt(_smoothed_ratio(p[n], q[n], row[n], row[n + 1], row[n + 2], weight))
            for n in range(first, frames, 2):
                H[k, n] = row[n + 1] = max(moved[n], floor)


@kernel
def smooth_is_sweep(H: Any, P: Any, Q: Any, lam: float) -> None:
    """Févotte's (2011) smoothed H step in place: frame by frame, the positive root of ah² + bh = z."""
    last = H.shape[1] - 1
    for k in range(len(H)):
        for n in range(last + 1):
            a = Q[k, n] + (lam / H[k, n + 1] if n < last else 0)
            b = lam * ((n > 0) - (n < last))
            z = P[k, n] * H[k, n] ** 2 + (lam * H[k, n - 1] if n > 0 else 0)
            root = math.sqrt(b * b + 4 * a * z)
            H[k, n] = 2 * z / (b + root) if b > 0 else (root - b) / (2 * a)
