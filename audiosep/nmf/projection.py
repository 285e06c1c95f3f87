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
    data: Data, W: np.ndarray, iterations: int, penalties: Sequence[Penalty] = (), solver: str = "auto"
) -> np.ndarray:
    """H with data.V ≈ W @ H, for templates W (F, rank) that sum to one.

    `data.scale` is the caller's, so the floor and penalties can mean the same in every block.
    """
    method = choose_solver(solver, data, [type(penalty).__name__.lower() for penalty in penalties])
    problem = MatrixProblem(data, method, np.arange(0), penalties)
    H = np.tile(data.V.sum(axis=0) / W.shape[1], (W.shape[1], 1))
    start = [floored(np.ascontiguousarray(W.T)), floored(H / data.scale + data.floor / W.shape[1])]
    return descend(problem, start, iterations, 0, method.extrapolation)[0][1] * data.scale
