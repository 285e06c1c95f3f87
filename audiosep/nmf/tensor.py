"""Non-negative CP: a tensor as a sum of outer products, on the matrix solver's views and loop.

With its longest axis as the columns, a tensor is a matrix whose templates are the Khatri-Rao product
of the other factors. Their gradients are contractions of the templates' gradient.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_choice, check_integer, check_number
from . import steps
from .arrays import Array, floored, is_sparse, is_tensor, like, namespace, smallest, to_numpy
from .checks import as_floats, check_data, check_entries, check_rank, generators
from .loop import MAX_ITER, TOL, Factors, History, Point, descend
from .momentum import Momentum
from .solvers import Solver, choose_solver
from .starts import random_factor, with_unit_mean
from .views import Data, Gradient


@dataclass(frozen=True, eq=False, repr=False)
class TensorFit(History):
    """T[i, j, …] ≈ Σₖ factors[0][i, k] · factors[1][j, k] · …  The last factor carries the scale."""

    factors: list[Array]

    def reconstruct(self) -> Array:
        *others, last = (factor.T for factor in self.factors)
        return (khatri_rao(others).T @ last).reshape([len(factor) for factor in self.factors])


class TensorProblem:
    """The factors have one component a row, and the last is that of the data's columns."""

    def __init__(self, data: Data, solver: Solver) -> None:
        self.data, self.solver = data, solver
        self.columns_view, self.rows_view = data.view(), data.transposed().view()

    def evaluate(self, factors: Factors) -> Point:
        gradient = self.columns_view.gradient(factors[-1], floored(khatri_rao(factors[:-1])), costed=True)
        return Point(factors, gradient.cost, gradient=gradient)

    def step(self, point: Point, momentum: Momentum) -> Factors:
        *others, H = point.factors
        H = momentum.at_once(len(others), H, self._step(H, point.gradient, point.iteration))
        for axis, X in enumerate(others):
            if axis == 0 or not self.data.least_squares:  # there it depends on H alone
                joint = self.rows_view.gradient(floored(khatri_rao(others)), H)
            others[axis] = momentum.at_once(axis, X, self._step(X, _marginal(joint, others, axis), point.iteration))
        return _normalised([*others, H])  # products of many drifting factors would leave the range of floats

    def _step(self, X: Array, gradient: Gradient, iteration: int) -> Array:
        if self.solver.least_squares:
            return self.solver.least_squares(X, gradient, np.arange(len(X)), iteration)
        return steps.multiplicative(X, gradient, self.data.beta)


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

    The arguments are those of `factorize`; `solver` is "auto", "mu", "hals" or "als".

    >>> fit = factorize_tensor(np.ones((2, 3, 4)), 1)
    >>> [factor.shape for factor in fit.factors]
    [(2, 1), (3, 1), (4, 1)]
    """
    T, rank = as_floats("T", T, shape=None), check_rank(rank)
    if T.ndim < 2 or is_sparse(T):
        raise InputError(f"T has shape {tuple(T.shape)}: give a dense array of at least two axes")
    check_entries("T", T)
    check_choice("solver", solver, ("auto", "mu", "hals", "als"))
    max_iter, tol = check_integer("max_iter", max_iter, 0), check_number("tol", tol)
    longest = max(reversed(range(T.ndim)), key=lambda axis: T.shape[axis])
    unfolded = namespace(T).moveaxis(T, longest, -1)
    data = check_data(unfolded.reshape(-1, T.shape[longest]), loss, device=device)
    method = choose_solver(solver, data)

    def run(rng: np.random.Generator) -> tuple[Factors, History]:
        *others, H = (random_factor(rng, (rank, size)) / math.sqrt(size) for size in unfolded.shape)
        start = [like(X, data.V) for X in (*others, with_unit_mean(khatri_rao(others).T, H))]
        return descend(problem, start, max_iter, tol, method.extrapolation, data.scale**data.beta)

    with using_threads(threads):
        problem = TensorProblem(data, method)
        runs = parallel_map(run, generators(seed, check_integer("restarts", restarts)))
    factors, history = min(runs, key=lambda run: run[1].cost[-1])
    factors.insert(longest, factors.pop())
    factors = _normalised(factors)
    factors[-1] *= data.scale
    return TensorFit(**vars(history), factors=[X.T if is_tensor(T) else to_numpy(X).T for X in factors])


def khatri_rao(factors: Sequence[Array]) -> Array:
    """Each component's outer product, flattened: (rank, the product of the sizes)."""
    return reduce(lambda A, B: (A[:, :, None] * B[:, None, :]).reshape(len(A), -1), factors)


def _normalised(factors: Factors) -> Factors:
    """The same model, with every factor but the last summing to one."""
    *others, last = factors
    sums = [X.sum(axis=1)[:, None] for X in others]
    return [*(X / size for X, size in zip(others, sums, strict=True)), floored(math.prod(sums, start=last))]


def _marginal(joint: Gradient, factors: Factors, axis: int) -> Gradient:
    """The gradient in one factor, from that in the Khatri-Rao product of them all."""
    rank, ones, tiny = len(factors[0]), factors[0][:, :1] * 0 + 1, smallest(factors[0]) ** 2
    before, after = khatri_rao([ones, *factors[:axis]]), khatri_rao([ones, *factors[axis + 1 :]])

    def contract(part: Array) -> Array:
        part = before[:, None, :] @ namespace(part).broadcast_to(part, joint.P.shape).reshape(rank, before.shape[1], -1)
        return (part.reshape(rank, -1, after.shape[1]) @ after[:, :, None])[:, :, 0]

    if joint.gram is None:
        return Gradient(contract(joint.P) + tiny, contract(joint.Q) + tiny)
    gram = math.prod((X @ X.T for other, X in enumerate(factors) if other != axis), start=joint.gram)
    return Gradient(contract(joint.P), gram=gram.clip(min=tiny))
