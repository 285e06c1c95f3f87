"""Activations for fixed templates, without `factorize`'s checks: the inner call of block-wise work."""

from collections.abc import Sequence

import numpy as np

from .arrays import floored
from .loop import descend
from .penalties import Penalty
from .problem import MatrixProblem
from .solvers import choose_solver
from .views import Data


def project(
    data: Data, W: np.ndarray, iterations: int, penalties: Sequence[Penalty] = (), solver: str = "bold"
) -> np.ndarray:
    """H (rank, N) with data.V ≈ W @ H after so many `iterations`, for templates W (F, rank) that sum to one.

    `data.scale` is the caller's, so the floor and the `penalties` can mean the same in every block.
    `solver` is as in `factorize`. Stored models and the trained refiner rely on the default's very steps.
    """
    rank = W.shape[1]
    method = choose_solver(solver, data, penalties)
    problem = MatrixProblem(data, method, free=np.arange(0), penalties=penalties)
    even_shares = np.tile(data.V.sum(axis=0) / rank, (rank, 1))
    start = [floored(np.ascontiguousarray(W.T)), floored(even_shares / data.scale + data.floor / rank)]
    (_, H), _ = descend(problem, start, iterations, tol=0, extrapolation=method.extrapolation)
    return H * data.scale
