"""Non-negative CP: a tensor as a sum of outer products (Cichocki & Phan 2009), on the matrix solver's loop.

With its longest axis as the columns, a tensor is a matrix whose templates are the Khatri-Rao product
of the other factors. Their gradients are contractions of the templates' gradient.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compute.tensors import memory_errors
from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_choice, check_integer, check_number
from . import steps
from .arrays import Array, floored, is_sparse, like, namespace, returned_like, row_sums, smallest
from .checks import as_floats, check_data, check_entries, check_rank, generators
from .loop import MAX_ITER, TOL, Factors, History, Point, descend
from .momentum import Momentum
from .solvers import Solver, choose_solver
from .starts import random_factor, with_unit_mean
from .views import Data, Gradient

SOLVERS = ("auto", "bold", "mu", "hals", "als")


@dataclass(frozen=True, eq=False, repr=False)
class TensorFit(History):
    """T[i, j, …] ≈ Σₖ factors[0][i, k] · factors[1][j, k] · …  The last factor carries the scale."""

    factors: list[Array]

    @memory_errors()
    def reconstruct(self) -> Array:
        """The model, in the shape of T."""
        *others, last = (factor.T for factor in self.factors)
        return (khatri_rao(others).T @ last).reshape([len(factor) for factor in self.factors])


class TensorProblem:
    """The factors have one component a row, and the last is that of the data's columns."""

    def __init__(self, data: Data, solver: Solver) -> None:
        self.data = data
        self.solver = solver
        self.columns_view = data.view()
        self.rows_view = data.transposed().view()

    def evaluate(self, factors: Factors) -> Point:
        *others, H = factors
        gradient = self.columns_view.gradient(H, floored(khatri_rao(others)), costed=True)
        return Point(factors, float(gradient.cost), gradient=gradient)

    def step(self, point: Point, momentum: Momentum) -> Factors:
        *others, H = point.factors
        stepped = self._step(H, point.gradient, point.iteration)
        H = momentum.at_once(len(others), H, stepped, point.gradient.Q)
        for axis, X in enumerate(others):
            if axis == 0 or not self.data.least_squares:  # there it depends on H alone
                joint_gradient = self.rows_view.gradient(floored(khatri_rao(others)), H)
            gradient = _marginal(joint_gradient, others, axis)
            stepped = self._step(X, gradient, point.iteration)
            others[axis] = momentum.at_once(axis, X, stepped, gradient.Q)
        return _normalised([*others, H])  # products of many drifting factors would leave the range of floats

    def _step(self, X: Array, gradient: Gradient, iteration: int) -> Array:
        if self.solver.least_squares:
            return self.solver.least_squares(X, gradient, np.arange(len(X)), iteration)
        return steps.multiplicative(X, gradient, self.data.beta)


@memory_errors()
def factorize_tensor(
    T: Any,
    rank: int,
    loss: str | float = "frobenius",
    *,
    solver: str = "auto",
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: int | None = 0,
    restarts: int = 1,
    threads: int | None = None,
    device: Any = None,
) -> TensorFit:
    """Factorise a non-negative array of two or more axes into one (size, rank) matrix an axis.

    Parameters
    ----------
    T : A dense array or PyTorch tensor.
    rank : The number of outer products.
    solver : "auto", "bold", "mu", "hals" or "als".
    loss, max_iter, tol, seed, restarts, threads, device : As in `factorize`.

    Examples
    --------
    >>> fit = factorize_tensor(np.ones((2, 3, 4)), 1)
    >>> [factor.shape for factor in fit.factors]
    [(2, 1), (3, 1), (4, 1)]
    """
    tensor = as_floats("T", T, shape=None)
    rank = check_rank(rank)
    if tensor.ndim < 2 or is_sparse(tensor):
        raise InputError(f"T has shape {tuple(tensor.shape)}: give a dense array of at least two axes")
    check_entries("T", tensor)
    check_choice("solver", solver, SOLVERS)
    max_iter = check_integer("max_iter", max_iter, 0)
    tol = check_number("tol", tol)
    restarts = check_integer("restarts", restarts)

    longest_axis = max(reversed(range(tensor.ndim)), key=lambda axis: tensor.shape[axis])
    tensor = namespace(tensor).moveaxis(tensor, longest_axis, -1)
    data = check_data(tensor.reshape(-1, tensor.shape[-1]), loss, device=device)
    method = choose_solver(solver, data)

    def run(rng: np.random.Generator) -> tuple[Factors, History]:
        *others, H = (random_factor(rng, (rank, size)) / math.sqrt(size) for size in tensor.shape)
        H = with_unit_mean(khatri_rao(others).T, H)
        start = [like(X, data.V) for X in (*others, H)]
        return descend(problem, start, max_iter, tol, method.extrapolation, data.cost_unit)

    with using_threads(threads):
        problem = TensorProblem(data, method)
        runs = parallel_map(run, generators(seed, restarts))
    factors, history = runs[np.argmin([history.cost[-1] for _, history in runs])]
    factors.insert(longest_axis, factors.pop())
    factors = _normalised(factors)
    factors[-1] *= data.scale
    return TensorFit(**vars(history), factors=[returned_like(X.T, T) for X in factors])


def khatri_rao(factors: Sequence[Array]) -> Array:
    """Each component's outer product, flattened: (rank, the product of the sizes)."""
    product, *others = factors
    for X in others:
        product = (product[:, :, None] * X[:, None, :]).reshape(len(X), -1)
    return product


def _normalised(factors: Factors) -> Factors:
    """The same model, with every factor but the last summing to one."""
    *others, last = factors
    normalised = []
    for X in others:
        sums = row_sums(X)
        normalised.append(X / sums)
        last = last * sums
    return [*normalised, floored(last)]


def _marginal(joint: Gradient, factors: Factors, axis: int) -> Gradient:
    """The gradient in one factor, from that in the Khatri-Rao product of them all."""
    X = factors[axis]
    xp = namespace(X)
    rank = len(X)
    tiny = smallest(X) ** 2
    ones = xp.ones_like(X[:, :1])
    before = khatri_rao([ones, *factors[:axis]])
    after = khatri_rao([ones, *factors[axis + 1 :]])

    def contract(part: Array) -> Array:
        """From (rank, before × this axis × after) to (rank, this axis)."""
        part = xp.broadcast_to(part, joint.P.shape)
        part = before[:, None, :] @ part.reshape(rank, before.shape[1], -1)
        part = part.reshape(rank, -1, after.shape[1]) @ after[:, :, None]
        return part[:, :, 0]

    if joint.gram is None:
        return Gradient(contract(joint.P) + tiny, contract(joint.Q) + tiny)
    gram = joint.gram
    for other in factors[:axis] + factors[axis + 1 :]:
        gram = gram * (other @ other.T)
    return Gradient(contract(joint.P), gram=gram.clip(min=tiny))
