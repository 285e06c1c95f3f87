"""Convolutive NMF (Smaragdis 2004): templates that span several columns, on the matrix solver's loop.

V ≈ Σ_lag W[lag] @ (H delayed by lag) is a plain product with a component for each template and lag, whose activations
are delayed copies of one row. So the matrix views give its gradients, and that in H is their sum over the lags.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ..compute.tensors import memory_errors, to_numpy
from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_integer, check_number
from .arrays import Array, namespace, returned_like
from .checks import (
    FLOOR,
    MAX_RANK,
    as_floats,
    check_data,
    check_fixed,
    check_floor,
    check_matrix,
    check_rank,
    check_weight,
    generators,
)
from .given import Given, in_own_units, in_solver_units
from .loop import MAX_ITER, TOL, Factors, History, Progress, descend
from .momentum import GEOMETRIC
from .penalties import EventSparsity, Penalty
from .problem import MatrixProblem
from .solvers import Solver, check_penalties
from .starts import Start, random_factor, with_unit_mean
from .views import Data, Gradient

SOLVER = Solver(extrapolation=GEOMETRIC, templates_first=True)  # bolder steps overshoot, as lags share their columns
ALIGNING_ITERATIONS = 25
LEAK = 0.01  # of a factor's mean, from which any entry can still grow


@dataclass(frozen=True, eq=False, repr=False)
class ConvolutiveFit(History):
    """V ≈ Σ_lag W[lag] @ (H delayed by lag), in V's own units. W is (span, F, rank) and H is (rank, N)."""

    W: Array
    H: Array

    @memory_errors()
    def reconstruct(self, components: Sequence[int] | None = None) -> Array:
        """The model, (F, N): the part of the listed `components`, or of all."""
        span, rows, rank = self.W.shape
        try:
            chosen = np.arange(rank)[slice(None) if components is None else list(components)].tolist()
        except IndexError, TypeError:
            raise InputError(f"components is {components!r}: give a list of numbers from 0 to {rank - 1}") from None
        templates = namespace(self.W).moveaxis(self.W, 2, 0)[chosen]
        return templates.reshape(len(chosen) * span, rows).T @ _delayed(self.H[chosen], span)

    def __repr__(self) -> str:
        span, _, rank = self.W.shape
        outcome = f"cost={self.cost[-1]:.6g}, n_iter={self.n_iter}, stopped={self.stopped!r}"
        return f"ConvolutiveFit(rank={rank}, span={span}, {outcome})"


class ConvolutiveProblem(MatrixProblem):
    """The factors are W (rank, span × F), a template's lags end to end, and H (rank, N)."""

    def __init__(self, data: Data, span: int, solver: Solver, free: np.ndarray, penalties: Sequence[Penalty]) -> None:
        super().__init__(data, solver, free, penalties)
        self.span = span

    def templates_gradient(self, W: Array, H: Array, costed: bool = False) -> Gradient:
        lags = W.reshape(len(W) * self.span, -1)
        gradient = self.templates_view().gradient(lags, _delayed(H, self.span), costed)
        Q = namespace(W).broadcast_to(gradient.positive_part(lags), lags.shape)
        return Gradient(gradient.P.reshape(W.shape), Q.reshape(W.shape), cost=gradient.cost)

    def activations_gradient(self, W: Array, H: Array, costed: bool = False) -> Gradient:
        delayed = _delayed(H, self.span)
        gradient = self.activations_view().gradient(delayed, W.reshape(len(delayed), -1), costed)
        Q = namespace(H).broadcast_to(gradient.positive_part(delayed), delayed.shape)
        return Gradient(_summed_over_lags(gradient.P, self.span), _summed_over_lags(Q, self.span), cost=gradient.cost)


@memory_errors()
def factorize_convolutive(
    V: Any,
    rank: int,
    span: int,
    loss: str | float = "kl",
    *,
    W: Any = None,
    H: Any = None,
    fixed: Any = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: int | None = 0,
    restarts: int = 1,
    sparsity: float = 0,
    weights: Any = None,
    floor: float = FLOOR,
    threads: int | None = None,
    device: Any = None,
    progress: Progress | None = None,
) -> ConvolutiveFit:
    """Find templates W (span, F, rank) and their onsets H (rank, N), with V ≈ Σ_lag W[lag] @ (H delayed by lag).

    The objective never rises. Free templates sum to one over all their lags.

    Parameters
    ----------
    V : (F, N) array, SciPy sparse matrix or PyTorch tensor. Float32 stays float32.
    rank : The number of templates.
    span : The columns in each.
    W, H : A start, left untouched. W may have fewer than `rank` templates.
    fixed : Templates of W to hold: True for all that were given, a count, indices or a mask.
    sparsity : Weight on the L1 norm of H. It moves what lasts into the templates, and leaves onsets in H.
    loss, max_iter, tol, seed, restarts, weights, floor, threads, device, progress : As in `factorize`.

    Examples
    --------
    >>> decay = np.array([4.0, 2.0, 1.0]).reshape(3, 1, 1)
    >>> fit = factorize_convolutive([[0, 4, 2, 1, 0, 8, 4, 2]], 1, 3, W=decay, fixed=True)
    >>> fit.H.round(2).tolist()
    [[0.0, 1.0, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0]]
    """
    matrix = as_floats("V", V)
    rows, columns = matrix.shape
    rank = check_rank(rank)
    span = _check_span(span, rank, columns)
    data = check_data(matrix, loss, check_floor(floor), weights, device)
    max_iter = check_integer("max_iter", max_iter, 0)
    tol = check_number("tol", tol)
    penalties = [EventSparsity(sparsity, span)] if check_weight("sparsity", sparsity) else []
    check_penalties(data, penalties)
    if W is not None:
        W = check_matrix("W", W, (span, rows, None)).reshape(span * rows, -1)
    given = Given.check(W, H, (span * rows, columns), rank)
    free = check_fixed(fixed, given.count, rank)
    given.check_restarts(restarts)

    solver = replace(SOLVER, templates_first=not given.lacks_activations)
    problem = ConvolutiveProblem(data, span, solver, free, penalties)

    def run(rng: np.random.Generator) -> tuple[Factors, History]:
        guess = _aligned_start if given.is_empty and span > 1 else _random_start
        start = in_solver_units(*given.completed(partial(guess, data, rank, span, rng), data.scale), data)
        return descend(problem, start, max_iter, tol, solver.extrapolation, data.cost_unit, progress)

    with using_threads(threads):
        runs = parallel_map(run, generators(seed, restarts))
    factors, history = min(runs, key=lambda run: run[1].cost[-1])
    templates, activations = in_own_units(factors, data.scale, given.W, free)
    templates = templates.reshape(span, rows, rank)
    return ConvolutiveFit(**vars(history), W=returned_like(templates, V), H=returned_like(activations, V))


def _check_span(span: int, rank: int, columns: int) -> int:
    span = check_integer("span", span)
    if span > columns:
        raise InputError(f"span is {span}, but V has only {columns} columns: lower it")
    if span * rank > MAX_RANK:
        raise InputError(f"span × rank is {span * rank}: lower either, to a product of at most {MAX_RANK}")
    return span


def _random_start(data: Data, rank: int, span: int, rng: np.random.Generator) -> Start:
    rows, columns = data.V.shape
    W = random_factor(rng, (span * rows, rank))
    return W / np.linalg.norm(W, axis=0), random_factor(rng, (rank, columns))


def _aligned_start(data: Data, rank: int, span: int, rng: np.random.Generator) -> Start:
    """From a short fit of templates twice as long, each cut down to its heaviest `span` lags.

    A fit cannot slide a template along in time. From a random start, most end with a sound's beginning or end cut off.
    """
    rows, columns = data.V.shape
    length = min(2 * span, columns)
    W, H = _random_start(data, rank, length, rng)
    hump = np.exp(-((3 * np.linspace(-0.5, 0.5, length)) ** 2))  # so that sounds settle near the middle
    W = W * np.repeat(hump, rows)[:, None]
    problem = ConvolutiveProblem(data, length, SOLVER, np.arange(rank), penalties=[])
    start = in_solver_units(W, with_unit_mean(W, H), data)
    factors, _ = descend(problem, start, ALIGNING_ITERATIONS, tol=0, extrapolation=SOLVER.extrapolation)

    long_templates, early_activations = map(to_numpy, factors)
    W = np.empty((span * rows, rank))
    for k, template in enumerate(long_templates.reshape(rank, length, rows)):
        first = int(np.convolve(template.sum(axis=1), np.ones(span), "valid").argmax())
        W[:, k] = template[first : first + span].ravel()
        H[k] = np.pad(early_activations[k], (first, 0), "mean")[:columns]
    return W + LEAK * W.mean(axis=0), H + LEAK * H.mean(axis=1, keepdims=True)


def _delayed(H: Array, span: int) -> Array:
    """Each row at every lag, (rank × span, N), with silence before it begins."""
    rank, columns = H.shape
    out = namespace(H).zeros((rank, span, columns), dtype=H.dtype, device=H.device)
    for lag in range(span):
        out[:, lag, lag:] = H[:, : columns - lag]
    return out.reshape(rank * span, columns)


def _summed_over_lags(part: Array, span: int) -> Array:
    """The adjoint of `_delayed`: from (rank × span, N) to (rank, N)."""
    columns = part.shape[1]
    by_lag = part.reshape(-1, span, columns)
    out = namespace(part).zeros_like(by_lag[:, 0])
    for lag in range(span):
        out[:, : columns - lag] += by_lag[:, lag, lag:]
    return out
