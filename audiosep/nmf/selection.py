"""Choosing a rank or a penalty's weight, and comparing fits."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..compute.tensors import to_numpy
from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_choice, check_integer
from .checks import as_floats, check_matrix, check_rank
from .matrix import factorize, penalty_of

RANKS = range(1, 9)
LOSS = "kl"  # from random starts it finds the same minimum far more often than IS
RESTARTS = 5
STABLE = 0.9  # how alike restarts must be
PENALTIES = ("sparsity", "smoothness", "l2", "orthogonality", "graph_weight")


class Match(NamedTuple):
    """Column i of the first set goes with column order[i] of the second, at that cosine similarity."""

    order: np.ndarray
    similarity: np.ndarray


@dataclass(frozen=True, eq=False)
class RankSelection:
    """For each of `ranks`: the best objective, and how well other restarts found that fit's least stable template."""

    ranks: np.ndarray
    cost: np.ndarray
    stability: np.ndarray

    @property
    def elbow(self) -> int:
        """Where the log cost lies furthest below the line between its ends."""
        best_so_far = np.minimum.accumulate(self.cost).clip(min=0)
        curve = np.log(best_so_far + self.cost.max() * 0.1 + 1e-300)  # the offset keeps an exact fit finite
        line = np.interp(self.ranks, self.ranks[[0, -1]], curve[[0, -1]])
        return int(self.ranks[np.argmax(line - curve)])

    @property
    def stable(self) -> int:
        """The largest rank at which restarts agree."""
        enough = min(STABLE, self.stability.max())
        return int(self.ranks[self.stability >= enough].max())

    @property
    def rank(self) -> int:
        """The recommendation. Stability alone overshoots: restarts can agree on how to fit noise."""
        return self.elbow


@dataclass(frozen=True, eq=False)
class Sweep:
    """For each of a penalty's `weights`: the fit's relative error, its activations' sparsity, and its two terms.

    `divergence` is in V's own units. `unweighted_penalty` is what the swept penalty would add to the objective at a
    weight of one, such as the activations' roughness for "smoothness".
    """

    penalty: str
    weights: np.ndarray
    relative_error: np.ndarray
    sparsity: np.ndarray
    divergence: np.ndarray
    unweighted_penalty: np.ndarray

    @property
    def weighted_penalty(self) -> np.ndarray:
        """What the swept penalty adds to each fit's objective."""
        return self.weights * self.unweighted_penalty


class _Attempt(NamedTuple):
    cost: float
    W: np.ndarray


def match_templates(A: Any, B: Any) -> Match:
    """Pair each column of A with its own column of B, for the greatest total cosine similarity.

    Parameters
    ----------
    A, B : Templates as columns, over the same rows. B has at least as many as A.

    Examples
    --------
    >>> match_templates([[1, 0], [0, 1]], [[0, 5], [2, 0]]).order.tolist()
    [1, 0]
    """
    from scipy.optimize import linear_sum_assignment

    A = check_matrix("A", A).astype(float)
    B = check_matrix("B", B, (len(A), None)).astype(float)
    if B.shape[1] < A.shape[1]:
        raise InputError(f"B has {B.shape[1]} columns and A has {A.shape[1]}: pass the smaller set first")
    lengths = np.outer(np.linalg.norm(A, axis=0), np.linalg.norm(B, axis=0))
    cosines = A.T @ B / np.maximum(lengths, 1e-300)
    rows, order = linear_sum_assignment(cosines, maximize=True)
    return Match(order, cosines[rows, order])


def select_rank(
    V: Any,
    ranks: Iterable[int] = RANKS,
    loss: str | float = LOSS,
    *,
    restarts: int = RESTARTS,
    seed: int = 0,
    threads: int | None = None,
    **options: Any,
) -> RankSelection:
    """Fit every rank from several random starts, and recommend one.

    Parameters
    ----------
    V, loss : As in `factorize`.
    ranks : The ranks to try.
    restarts : Fits at each rank, at least two.
    seed : Of the random starts.
    threads : Defaults to the CPUs available. It never changes the result.
    options : Other keywords for `factorize`.
    """
    V = as_floats("V", V)
    seed = check_integer("seed", seed, 0)
    restarts = check_integer("restarts", restarts, 2)
    tried = sorted({check_rank(rank) for rank in ranks}) if isinstance(ranks, Iterable) else []
    if not tried:
        raise InputError(f"ranks is {ranks!r}: give the ranks to try, such as range(1, 9)")

    def attempt(job: tuple[int, int]) -> _Attempt:
        rank, restart = job
        fit = factorize(V, rank, loss, seed=seed * restarts + restart, **options)
        return _Attempt(fit.cost[-1], to_numpy(fit.W))

    with using_threads(threads):
        attempts = parallel_map(attempt, [(rank, restart) for rank in tried for restart in range(restarts)])
    costs = []
    stabilities = []
    for first in range(0, len(attempts), restarts):
        best, *others = sorted(attempts[first : first + restarts], key=lambda attempt: attempt.cost)
        worst_matches = [match_templates(best.W, other.W).similarity.min() for other in others]
        costs.append(best.cost)
        stabilities.append(np.median(worst_matches))
    return RankSelection(np.array(tried), np.array(costs), np.array(stabilities))


def sweep_penalty(
    V: Any, rank: int, penalty: str, values: Iterable[float], *, threads: int | None = None, **options: Any
) -> Sweep:
    """Fit once for each weight of a penalty, to see what it costs and what it gains.

    Parameters
    ----------
    V, rank : As in `factorize`.
    penalty : "sparsity", "smoothness", "l2", "orthogonality" or "graph_weight".
    values : The weights to try.
    threads : Defaults to the CPUs available. It never changes the result.
    options : Other keywords for `factorize`.
    """
    check_choice("penalty", penalty, PENALTIES)
    weights = list(values)
    if not weights:
        raise InputError("values is empty: give the weights to try")

    def attempt(weight: Any) -> tuple[float, float, float, float]:
        fit = factorize(V, rank, **(options | {penalty: weight}))
        divergence = fit.cost[-1] - fit.penalty[-1]
        return fit.relative_error, fit.sparsity, divergence, penalty_of(fit, penalty, options.get("graph"))

    with using_threads(threads):
        measures = np.array(parallel_map(attempt, weights)).T
    return Sweep(penalty, np.array(weights), *measures)
