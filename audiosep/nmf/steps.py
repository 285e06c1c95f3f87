"""Ways to improve one factor X (rank, n), given its gradient. None of them can raise the objective."""

from collections.abc import Sequence

import numpy as np

from ..compute.tensors import is_tensor
from .arrays import Array, copy, double, floored, identity, index_of, namespace, smallest, solve
from .losses import powers
from .penalties import Pull, smoothed_ratio
from .views import Gradient, in_fours, padded

SWEEPS = 3
CAUTIOUS_ITERATIONS = 6
MOST_SWEEPS = 4
ITERATIONS_PER_SWEEP = 3
DAMPING = 1e-9  # of the diagonal, which keeps ALS solvable when two components are alike


def multiplicative(X: Array, gradient: Gradient, beta: float, pulls: Sequence[Pull] = ()) -> Array:
    """X · (P / Q)^η, with the largest η that is known to be safe (Févotte & Idier 2011)."""
    P = gradient.P
    Q = gradient.positive_part(X)
    low, high = powers(beta)
    smoothing = 0.0
    for pull in pulls:
        if not pull.smoothing:
            P = P + pull.P
            Q = Q + pull.Q
        low = min(low, pull.low)
        high = max(high, pull.high)
        smoothing += pull.smoothing
    full_step_is_safe = 0 <= beta <= 2 and not pulls
    exponent = 1 if full_step_is_safe else 1 / (high - low)

    if smoothing:
        return smoothed(X, P, Q, smoothing, exponent)
    stepped = P / Q
    if exponent != 1:
        stepped = stepped**exponent
    stepped *= X
    return floored(stepped)


def smoothed(H: Array, P: Array, Q: Array, weight: float, exponent: float) -> Array:
    """Even frames, then odd ones: moving neighbours together could raise the objective."""
    if exponent == 0.5 and not is_tensor(H):
        return _smoothed_by_kernel(H, P, Q, weight)
    xp = namespace(H)
    frames = H.shape[1]
    Q = xp.broadcast_to(Q, H.shape)
    extended = xp.concatenate([H[:, :1], H, H[:, -1:]], axis=1)  # an end frame is its own neighbour
    for parity in range(min(2, frames)):
        before = extended[:, parity:frames:2]
        now = extended[:, parity + 1 : frames + 1 : 2]
        after = extended[:, parity + 2 :: 2]
        ratio = smoothed_ratio(P[:, parity::2], Q[:, parity::2], before, now, after, weight)
        now[...] = floored(now * ratio**exponent)
    return extended[:, 1:-1]


def penalised_least_squares(gradient: Gradient, pulls: Sequence[Pull]) -> Gradient:
    """Least squares stays least squares: a ridge adds to the Gram matrix, and a linear penalty moves P."""
    P = gradient.P
    gram = gradient.gram
    for pull in pulls:
        if pull.ridge:
            gram = gram + pull.ridge * identity(gram)
        else:
            P = P - pull.Q
    return Gradient(P, gram=gram)


def hals(X: Array, gradient: Gradient, rows: np.ndarray, iteration: int) -> Array:
    """Least squares for each of `rows` in turn, exactly (Cichocki & Phan 2009).

    A sweep costs little beside the gradient, so it is repeated (Gillis & Glineur 2012). Not at first:
    fitting closely to the other factor while that is still a guess leads to worse minima.
    """
    return _swept(X, gradient, rows, sweeps=1 if iteration <= CAUTIOUS_ITERATIONS else SWEEPS)


def hasty_hals(X: Array, gradient: Gradient, rows: np.ndarray, iteration: int) -> Array:
    """`hals` that adds its sweeps sooner, one by one."""
    return _swept(X, gradient, rows, sweeps=min(1 + iteration // ITERATIONS_PER_SWEEP, MOST_SWEEPS))


def _swept(X: Array, gradient: Gradient, rows: np.ndarray, sweeps: int) -> Array:
    if not is_tensor(X):
        return _hals_by_kernel(X, gradient, rows, sweeps)
    X = copy(X)
    for _ in range(sweeps):
        for k in rows.tolist():
            residual = gradient.P[k] - gradient.gram[k] @ X
            X[k] = floored(X[k] + residual / gradient.gram[k, k])
    return X


def als(X: Array, gradient: Gradient, rows: np.ndarray, iteration: int) -> Array:
    """Least squares for all `rows` at once, clipped at zero (Berry et al. 2007).

    Clipping can make things worse, so each column moves only if it gains, and HALS mends the rest.
    """
    xp = namespace(X)
    free = index_of(rows)
    P = double(gradient.P)
    gram = double(gradient.gram)
    old = double(X)

    system = gram[free][:, free]
    system = system + identity(system) * system * DAMPING
    new = copy(old)
    new[free] += solve(system, (P - gram @ old)[free])
    new = new.clip(min=smallest(X))

    cost_change = ((new - old) * (gram @ (new + old) / 2 - P)).sum(axis=0)
    better = xp.where(cost_change < 0, new, old)
    return hals(xp.asarray(better, dtype=X.dtype), gradient, rows, iteration)


def _smoothed_by_kernel(H: np.ndarray, P: np.ndarray, Q: np.ndarray, weight: float) -> np.ndarray:
    from .kernels import smooth_sweep

    number = H.dtype.type
    H = np.array(H, order="C")
    scratch = np.empty((4, H.shape[1] + 2), H.dtype)
    smooth_sweep(H, np.ascontiguousarray(P), np.ascontiguousarray(Q), number(weight), number(smallest(H)), scratch)
    return H


def _hals_by_kernel(X: np.ndarray, gradient: Gradient, rows: np.ndarray, sweeps: int) -> np.ndarray:
    from ..compute.jit import aligned
    from .kernels import hals_sweeps

    X = np.array(X, order="C")
    rank = len(X)
    moves = np.zeros(rank, bool)
    moves[rows] = True
    gram = padded(gradient.gram, in_fours(rank), rank)
    scratch = aligned((3, len(gram)), X.dtype)
    scratch.fill(0)
    hals_sweeps(X, np.ascontiguousarray(gradient.P), gram, moves, sweeps, smallest(X), scratch)
    return X
