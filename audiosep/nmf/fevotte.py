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
    """Smoothing that sweeps the frames in order."""

    def __init__(self, data: Data, free: np.ndarray, lam: float) -> None:
        super().__init__(data, Solver(), free, [Smoothness(lam)])
        self._lam = lam

    def step_activations(self, W: Array, H: Array, gradient: Gradient, iteration: int) -> Array:
        from .kernels import smooth_is_sweep

        H = H.copy()
        smooth_is_sweep(H, gradient.P.copy(), gradient.Q.copy(), self._lam)
        return floored(H)


def nmf_is(V: Any, n_iter: int, W: Any, H: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Itakura-Saito NMF, in double precision. Returns W, H and the cost.

    Parameters
    ----------
    V : (F, N), strictly positive.
    n_iter : The length of the cost. cost[0] belongs to the start, so there are n_iter − 1 iterations.
    W, H : The start, (F, rank) and (rank, N).
    """
    W, H, history = _run(V, n_iter, W, H, lam=None)
    return W, H, history.cost


def nmf_is_smooth(
    V: Any, n_iter: int, W: Any, H: Any, lam: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """`nmf_is` with smooth activations. Returns W, H, the cost, and the cost with the penalty.

    Parameters
    ----------
    V, n_iter, W, H : As in `nmf_is`.
    lam : The weight on Σ d_IS(H[k, n − 1] | H[k, n]).
    """
    W, H, history = _run(V, n_iter, W, H, check_number("lam", lam))
    return W, H, history.cost - history.penalty, history.cost


def _run(V: Any, n_iter: int, W: Any, H: Any, lam: float | None) -> tuple[np.ndarray, np.ndarray, History]:
    V = check_matrix("V", V).astype(float)
    W = check_matrix("W", W, (len(V), None)).astype(float)
    H = check_matrix("H", H, (W.shape[1], V.shape[1])).astype(float)
    iterations = check_integer("n_iter", n_iter) - 1
    if not V.all():
        raise InputError("V holds zeros, where the IS divergence is infinite: add a small constant, or use factorize")

    data = Data(V, beta=0.0, scale=V.mean(), floor=NO_FLOOR)
    free = np.arange(len(H))
    problem = MatrixProblem(data, Solver(), free) if lam is None else _SequentialProblem(data, free, lam)
    peak = W.max() or 1
    start = [floored(W.T / peak), floored(H * peak / data.scale)]
    with using_threads(None):
        (templates, activations), history = descend(problem, start, iterations, tol=0)
    if not iterations:
        return W, H, history
    sums = templates.sum(axis=1, keepdims=True)
    return (templates / sums).T, activations * sums * data.scale, history
