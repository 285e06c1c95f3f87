"""Ways to improve one factor, given its gradient. None of them can raise the objective."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array, double, floored, is_tensor, like, namespace, smallest
from .losses import powers
from .penalties import Pull, smoothed_ratio
from .views import Gradient

SWEEPS = 3
CAUTIOUS = 6  # iterations


def multiplicative(
    X: Array, gradient: Gradient, beta: float, pulls: Sequence[Pull] = (), smoothing: float = 0
) -> Array:
    """X · (P / Q)^η, with the largest η that is known to be safe."""
    P, Q = gradient.P, gradient.gram @ X if gradient.Q is None else gradient.Q
    low, high = powers(beta)
    for pull in pulls:
        P, Q, low, high = P + pull.P, Q + pull.Q, min(low, pull.low), max(high, pull.high)
    if smoothing:
        return smoothed(X, P, Q, smoothing, exponent=1 / (high - min(low, -1)))
    exponent = 1 if 0 <= beta <= 2 and not pulls else 1 / (high - low)
    ratio = _power(P / Q, exponent)
    ratio *= X
    return floored(ratio)


def smoothed(H: Array, P: Array, Q: Array, weight: float, exponent: float) -> Array:
    """Even frames, then odd ones: moving neighbours together could raise the objective."""
    if exponent == 0.5 and not is_tensor(H):
        from . import kernels

        out, scratch, number = np.array(H, order="C"), np.empty((4, H.shape[1] + 2), H.dtype), H.dtype.type
        kernels.smooth_sweep(
            out, np.ascontiguousarray(P), np.ascontiguousarray(Q), number(weight), number(smallest(H)), scratch
        )
        return out
    frames, Q = H.shape[1], namespace(H).broadcast_to(Q, H.shape)
    out = namespace(H).concatenate([H[:, :1], H, H[:, -1:]], axis=1)  # an end frame is its own neighbour
    for first in range(min(2, frames)):
        before, now, after = (out[:, first + shift : frames + shift : 2] for shift in range(3))
        now[...] = floored(now * smoothed_ratio(P[:, first::2], Q[:, first::2], before, now, after, weight) ** exponent)
    return out[:, 1:-1]


def hals(X: Array, gradient: Gradient, rows: np.ndarray, iteration: int) -> Array:
    """Least squares for each of `rows` in turn, exactly (Cichocki & Phan 2009).

    A sweep costs little beside the gradient, so it is repeated (Gillis & Glineur 2012). Not at first:
    fitting closely to the other factor while that is still a guess leads to worse minima.
    """
    P, gram, sweeps = gradient.P, gradient.gram, 1 if iteration <= CAUTIOUS else SWEEPS
    if is_tensor(X):
        X = X.clone()
        for k in rows.tolist() * sweeps:
            X[k] = floored(X[k] + (P[k] - gram[k] @ X) / gram[k, k])
        return X
    from ..compute.jit import aligned
    from . import kernels

    X, scratch = np.array(X, order="C"), aligned((2, len(X)), X.dtype)
    scratch.fill(0)
    kernels.hals_sweeps(X, np.ascontiguousarray(P), gram, rows, sweeps, smallest(X), scratch)
    return X


def als(X: Array, gradient: Gradient, rows: np.ndarray, iteration: int) -> Array:
    """Least squares for all `rows` at once, clipped at zero.

    Clipping can make things worse, so each column moves only if it gains, and HALS mends the rest.
    """
    xp, free = namespace(X), rows.tolist()
    P, gram, old = double(gradient.P), double(gradient.gram), double(X)
    system = gram[free][:, free]
    system = system + like(np.eye(len(free)), system) * system * 1e-9
    new = old * 1
    new[free] += xp.linalg.solve(system, (P - gram @ old)[free])
    new = new.clip(min=smallest(X))
    change = ((new - old) * (gram @ (new + old) / 2 - P)).sum(axis=0)
    return hals(xp.asarray(xp.where(change < 0, new, old), dtype=X.dtype), gradient, rows, iteration)


def _power(X: Array, exponent: float) -> Array:
    return X if exponent == 1 else X**exponent
