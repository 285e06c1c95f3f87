"""The solver's compiled inner loops. Importing this module imports numba.

They check no bounds, and allocate nothing: callers pass `scratch`. Where a kernel takes `first` and
`last`, each thread works on its own span.
"""

import math

import numba
import numpy as np
from numba.extending import overload

from ..compute import lanes
from ..compute.jit import helper, kernel
from ..compute.lanes import BYTES, Vector, at_least, interleave, load, prefetch, repeat, store
from . import arrays, losses, penalties, ratios

ROWS = 32  # of a panel at a time, so that both parts stay in the first-level cache
AHEAD = 8192 // BYTES  # rows, which are fetched from memory before they are needed

# The formulas are those that arrays and tensors use, compiled for vectors.
_is_parts = helper(losses.is_parts)
_is_divergence = helper(losses.is_divergence)
_kl_divergence = helper(losses.kl_divergence)
_frobenius_divergence = helper(losses.frobenius_divergence)
_beta_parts = helper(losses.beta_parts)
_beta_divergence = helper(losses.beta_divergence)
_carried = helper(ratios.carried)
_steered = helper(ratios.steered)
_smoothed_ratio = numba.njit(inline="always")(penalties.smoothed_ratio)


@overload(arrays.log, inline="always")
def _log_of_vector(x):  # type: ignore[no-untyped-def]
    return lambda x: lanes.log(x)


@overload(ratios.clip, inline="always")
def _clip_of_vector(x, least, most):  # type: ignore[no-untyped-def]
    return lambda x, least, most: lanes.clip(x, least, most)


@kernel
def pack(
    V: np.ndarray, scale: float, floor: float, panels: np.ndarray, scratch: np.ndarray, first: int, last: int
) -> None:
    """Copy V / scale + floor into `panels` (panels, rows, one vector of columns), padded with the floor.

    `scratch` is two squares of one vector a side.
    """
    _, height, width = panels.shape
    for index in range(first, last):
        columns = V[:, index * width : (index + 1) * width]
        for top in range(0, height, width):
            source = columns[top : top + width]
            is_square = source.shape == (width, width)
            square = scratch[0]
            if is_square and source.strides[1] == source.itemsize:
                for row in range(width):
                    store(square, row, 0, load(source, row, 0))
            elif is_square and source.strides[0] == source.itemsize:
                for lane in range(width):
                    store(square, lane, 0, load(source, 0, lane))
                _transpose(square, scratch[1])
            else:
                for row in range(width):
                    store(square, row, 0, 0)
                for lane in range(source.shape[1]):
                    for row in range(len(source)):
                        square[row, lane] = source[row, lane]
            for row in range(min(width, height - top)):
                store(panels[index], top + row, 0, load(square, row, 0) / scale + floor)


@helper
def _transpose(square: np.ndarray, spare: np.ndarray) -> None:
    """In place. Each perfect shuffle rotates the bits of an entry's place by one, until row and column have swapped."""
    half = len(square) // 2
    rotated = 1
    while rotated < len(square):
        for row in range(half):  # the later half is overwritten only after it is read
            store(spare, row, 0, load(square, row, 0))
        for row in range(half):
            first, second = interleave(load(spare, row, 0), load(square, half + row, 0))
            store(square, 2 * row, 0, first)
            store(square, 2 * row + 1, 0, second)
        rotated *= 2


@helper
def _product(C: np.ndarray, row: int, first: int, count: int, panel: np.ndarray, start: Vector) -> tuple[Vector, ...]:
    """start + C[row : row + 4, first : first + count] @ panel[:count], as four vectors that stay in registers."""
    sum0 = sum1 = sum2 = sum3 = start
    for j in range(count):
        values = load(panel, j, 0)
        sum0 = sum0 + repeat(C, row, first + j) * values
        sum1 = sum1 + repeat(C, row + 1, first + j) * values
        sum2 = sum2 + repeat(C, row + 2, first + j) * values
        sum3 = sum3 + repeat(C, row + 3, first + j) * values
    return sum0, sum1, sum2, sum3


@helper
def _project(out: np.ndarray, k: int, Y: np.ndarray, first: int, count: int, part: np.ndarray, zero: Vector) -> None:
    """out[k : k + 4] += Y[k : k + 4, first : first + count] @ part[:count]"""
    sums = _product(Y, k, first, count, part, zero)
    store(out, k, 0, load(out, k, 0) + sums[0])
    store(out, k + 1, 0, load(out, k + 1, 0) + sums[1])
    store(out, k + 2, 0, load(out, k + 2, 0) + sums[2])
    store(out, k + 3, 0, load(out, k + 3, 0) + sums[3])


@helper
def _terms(v: Vector, u: Vector, beta: float, costed: bool, zero: Vector) -> tuple[Vector, Vector, Vector]:
    """The loss's two parts and, if `costed`, its value, for data v and model u."""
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
    panels: np.ndarray,
    weights: np.ndarray,
    X: np.ndarray,
    Y: np.ndarray,
    loss: tuple[float, float, bool, bool],
    out: np.ndarray,
    scratch: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Fill out[0] with P, out[1] with Q if `with_q`, and out[2, 0] with each column's cost if `costed`.

    The model is Yᵀ @ X + floor. Y is padded with zeros to multiples of four, and X to whole panels.
    `weights` are panels too, one under another, or empty. `TileView` is the same in plain array code.
    """
    beta, floor, with_q, costed = loss
    _, height, width = panels.shape
    rank = len(Y)
    needs_model = beta != 2 or with_q or costed
    # One panel's columns of X, P and Q.
    x = scratch[0]
    p = scratch[1]
    q = scratch[2]
    # The loss's parts for some of its rows. B holds the model first.
    A = scratch[3]
    B = scratch[4]
    store(scratch[5], 0, 0, 0)
    zero = load(scratch[5], 0, 0)

    for panel in range(first, last):
        column = panel * width
        cost = zero
        for k in range(rank):
            store(x, k, 0, load(X, k, column))
            store(p, k, 0, 0)
            store(q, k, 0, 0)

        for top in range(0, height, ROWS):
            V = panels[panel, top:]
            count = min(ROWS, height - top)
            first_weight = panel * height + top
            if not needs_model:
                for k in range(0, rank, 4):
                    for later in range(k * ROWS // rank, (k + 4) * ROWS // rank):  # spread between the products
                        prefetch(V, AHEAD + later, 0)
                    _project(p, k, Y, top, count, V, zero)
                continue

            for row in range(0, count, 4):
                for later in range(row + AHEAD, row + AHEAD + 4):  # or memory would idle during the products
                    prefetch(V, later, 0)
                    if len(weights):
                        prefetch(weights, first_weight + later, 0)
                model = _product(Y.T, top + row, 0, rank, x, zero + floor)
                store(B, row, 0, model[0])
                store(B, row + 1, 0, model[1])
                store(B, row + 2, 0, model[2])
                store(B, row + 3, 0, model[3])

            subtotal = zero
            for row in range(count):
                a, b, value = _terms(load(V, row, 0), load(B, row, 0), beta, costed, zero)
                if len(weights):
                    weight = load(weights, first_weight + row, 0)
                    a = a * weight
                    b = b * weight
                    value = value * weight
                store(A, row, 0, a)
                store(B, row, 0, b)
                subtotal = subtotal + value

            for k in range(0, rank, 4):
                _project(p, k, Y, top, count, A, zero)
            if with_q:
                for k in range(0, rank, 4):
                    _project(q, k, Y, top, count, B, zero)
            cost = cost + subtotal

        store(out[2], 0, column, cost)
        for k in range(rank):
            store(out[0], k, column, load(p, k, 0))
            if with_q:
                store(out[1], k, column, load(q, k, 0))


@kernel
def sparse_kl_gradient(
    starts: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    Xt: np.ndarray,
    Yt: np.ndarray,
    floor: float,
    U: np.ndarray,
    Pt: np.ndarray,
    first: int,
    last: int,
) -> None:
    """For a CSC matrix (`starts`, `rows`, `values`), fill U with the model at its entries, and add to Pt.

    The factors and P are transposed: Xt and Pt are (columns, rank), and Yt is (rows, rank).
    """
    for column in range(first, last):
        x = Xt[column]
        p = Pt[column]
        for entry in range(starts[column], starts[column + 1]):
            y = Yt[rows[entry]]
            model = floor
            for k in range(len(x)):
                model += x[k] * y[k]
            U[entry] = model
            ratio = values[entry] / model
            for k in range(len(x)):
                p[k] += ratio * y[k]


@kernel
def hals_sweeps(
    X: np.ndarray, P: np.ndarray, gram: np.ndarray, moves: np.ndarray, sweeps: int, floor: float, scratch: np.ndarray
) -> None:
    """`steps.hals` in place, on one vector of columns at a time, for the rows where `moves` is true.

    `gram` is padded with zeros to a multiple of four rows. `scratch` is (3, that many rows, one vector) of zeros.
    """
    rank, columns = X.shape
    width = scratch.shape[2]
    x = scratch[0]
    p = scratch[1]
    fitted = scratch[2]  # gram @ x, for four rows
    zero = load(fitted, 0, 0)
    for column in range(0, columns, width):
        count = min(width, columns - column)
        for k in range(rank):
            _copy_lanes(X, k, column, x, 0, count, width)
            _copy_lanes(P, k, column, p, 0, count, width)
        for _ in range(sweeps):
            for first in range(0, rank, 4):
                sums = _product(gram, first, 0, rank, x, zero)
                store(fitted, 0, 0, sums[0])
                store(fitted, 1, 0, sums[1])
                store(fitted, 2, 0, sums[2])
                store(fitted, 3, 0, sums[3])
                for k in range(first, min(first + 4, rank)):
                    if not moves[k]:
                        continue
                    old = load(x, k, 0)
                    residual = load(p, k, 0) - load(fitted, k - first, 0)
                    new = at_least(old + residual * (1 / gram[k, k]), floor)
                    store(x, k, 0, new)
                    for later in range(k + 1, first + 4):
                        change = repeat(gram, later, k) * (new - old)
                        store(fitted, later - first, 0, load(fitted, later - first, 0) + change)
        for k in range(rank):
            _copy_lanes(x, k, 0, X, column, count, width)


@helper
def _copy_lanes(source: np.ndarray, row: int, start: int, out: np.ndarray, to: int, count: int, width: int) -> None:
    """out[row, to : to + count] = source[row, start : start + count]"""
    if count == width:
        store(out, row, to, load(source, row, start))
    else:
        for lane in range(count):
            out[row, to + lane] = source[row, start + lane]


@kernel
def carry(
    X: np.ndarray,
    stepped: np.ndarray,
    previous: np.ndarray,
    weight: float,
    overshoot: float,
    floor: float,
    out: np.ndarray,
) -> None:
    """`ratios.carried` into `out`, for at least one vector of columns. With `overshoot`, columns keep their sums."""
    rank, columns = X.shape
    width = BYTES // X.itemsize
    for first in range(0, columns, width):
        column = min(first, columns - width)  # the last vector overlaps the one before
        zero = load(X, 0, column) * 0
        stepped_sum = zero
        carried_sum = zero
        for k in range(rank):
            step = load(stepped, k, column)
            further = _carried(load(X, k, column), step, load(previous, k, column), weight, overshoot)
            store(out, k, column, at_least(further, floor))
            stepped_sum = stepped_sum + step
            carried_sum = carried_sum + further
        if overshoot:
            for k in range(rank):
                rescaled = load(out, k, column) * (stepped_sum / carried_sum)
                store(out, k, column, at_least(rescaled, floor))


@kernel
def steer(
    X: np.ndarray, stepped: np.ndarray, previous: np.ndarray, Q: np.ndarray, floor: float, out: np.ndarray
) -> None:
    """`ratios.steered` into `out`, for at least one vector of columns. Columns keep their sums, weighted by Q."""
    rank, columns = X.shape
    width = BYTES // X.itemsize
    for first in range(0, columns, width):
        column = min(first, columns - width)  # the last vector overlaps the one before
        stepped_sum = load(X, 0, column) * 0
        steered_sum = stepped_sum
        for k in range(rank):
            stepped_sum = stepped_sum + load(stepped, k, column) * _spread(Q, k, column)
        inverse_mean = rank / stepped_sum
        for k in range(rank):
            step = load(stepped, k, column)
            q = _spread(Q, k, column)
            further = _steered(load(X, k, column), step, load(previous, k, column), step * q * inverse_mean)
            store(out, k, column, further)
            steered_sum = steered_sum + further * q
        rescaling = stepped_sum / steered_sum
        for k in range(rank):
            store(out, k, column, at_least(load(out, k, column) * rescaling, floor))


@helper
def _spread(Q: np.ndarray, row: int, column: int) -> Vector:
    """As `load`, but Q may have a single column."""
    return repeat(Q, row, 0) if Q.shape[1] == 1 else load(Q, row, column)


@kernel
def smooth_sweep(H: np.ndarray, P: np.ndarray, Q: np.ndarray, weight: float, floor: float, scratch: np.ndarray) -> None:
    """`steps.smoothed` in place, for the exponent ½. Q may have one column. `scratch` is (4, frames + 2)."""
    rank, frames = H.shape
    padded = scratch[0]  # a row of H, with each end frame as its own neighbour
    moved = scratch[1]
    p = scratch[2]
    q = scratch[3]
    for k in range(rank):
        for n in range(frames):
            padded[n + 1] = H[k, n]
            p[n] = P[k, n]
            q[n] = Q[k, min(n, Q.shape[1] - 1)]
        padded[0] = padded[1]
        padded[frames + 1] = padded[frames]
        for parity in range(2):
            for n in range(frames):  # all of them, because a loop without gaps is vectorised
                ratio = _smoothed_ratio(p[n], q[n], padded[n], padded[n + 1], padded[n + 2], weight)
                moved[n] = padded[n + 1] * math.sqrt(ratio)
            for n in range(parity, frames, 2):
                padded[n + 1] = max(moved[n], floor)
                H[k, n] = padded[n + 1]


@kernel
def smooth_is_sweep(H: np.ndarray, P: np.ndarray, Q: np.ndarray, lam: float) -> None:
    """Févotte's (2011) smoothed H step in place: frame by frame, the positive root of ah² + bh = z."""
    rank, frames = H.shape
    for k in range(rank):
        for n in range(frames):
            a = Q[k, n]
            b = 0.0
            z = P[k, n] * H[k, n] ** 2
            if n > 0:
                b += lam
                z += lam * H[k, n - 1]
            if n < frames - 1:
                a += lam / H[k, n + 1]
                b -= lam
            root = math.sqrt(b * b + 4 * a * z)
            H[k, n] = 2 * z / (b + root) if b > 0 else (root - b) / (2 * a)  # whichever form does not cancel
