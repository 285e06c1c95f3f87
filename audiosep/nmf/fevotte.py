"""The IS-NMF routines of Févotte (ICASSP 2011), iterate for iterate, for people who come from MATLAB."""

from typing import Any

import numpy as np

from ..compute.threads import using_threads
from ..errors import InputError, check_integer, check_number
from .arrays import Array, floored
from .checks import check_matrix
from .loop import History, descend
from .penalties import Smoothness
from .problem import MatrixProblem
from .solvers import Solver
from .views import Data, Gradient

NO_FLOOR = 1e-100


class _SequentialProblem(MatrixProblem):
    def step_activations(self, W: Array, H: Array, gradient: Gradient, iteration: int) -> Array:
        from .kernels import smooth_is_sweep

        H = H.copy()
        smooth_is_sweep(H, gradient.P.copy(), gradient.Q.copy(), self.penalties[0].weight)
        return floored(H)


def nmf_is(V: Any, n_iter: int, W: Any, H: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Itakura-Saito NMF of a strictly positive V from the start (W, H). Returns W, H and the cost.

    cost[0] belongs to the start, so there are n_iter − 1 iterations. All is in double precision.
    """
    W, H, history = _run(V, n_iter, W, H, None)
    return W, H, history.cost


def nmf_is_smooth(
    V: Any, n_iter: int, W: Any, H: Any, lam: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`nmf_is` plus lam · Σ d_IS(H[k, n − 1] | H[k, n]). Returns W, H, the cost, and that with the penalty."""
    W, H, history = _run(V, n_iter, W, H, check_number("lam", lam))
    return W, H, history.cost - history.penalty, history.cost


def _run(V: Any, n_iter: int, W: Any, H: Any, lam: float | None) -> tuple[np.ndarray, np.ndarray, History]:
    V = check_matrix("V", V).astype(float)
    W = check_matrix("W", W, (len(V), None)).astype(float)
    H = check_matrix("H", H, (W.shape[1], V.shape[1])).astype(float)
    if not V.all():
        raise InputError("V holds zeros, where the IS divergence is infinite: add a small constant, or use factorize")
    data, plain, free = Data(V, 0.0, V.mean(), NO_FLOOR), Solver(None), np.arange(len(H))
    size = W.max() or 1
    with using_threads(None):
        problem = (
            MatrixProblem(data, plain, free)
            if lam is None
            else _SequentialProblem(data, plain, free, [Smoothness(lam)])
        )
        start = [floored(W.T / size), floored(H * size / data.scale)]
        (templates, activations), history = descend(problem, start, check_integer("n_iter", n_iter) - 1, tol=0)
    sums = templates.sum(axis=1, keepdims=True)
    return ((templates / sums).T, activations * sums * data.scale, history) if history.n_iter else (W, H, history)
