"""`factorize`: checks its arguments, sets up a problem and hands it to the loop."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..compute.tensors import memory_errors
from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_choice, check_integer, check_number
from . import starts
from .arrays import Array, floored, like, returned_like, row_sums
from .checks import FLOOR, as_floats, check_data, check_fixed, check_graph, check_matrix, check_rank, generators
from .fit import Fit
from .loop import MAX_ITER, TOL, Factors, History, Progress, descend
from .online import OnlineProblem
from .penalties import Graph, Orthogonality, Penalty, Ridge, Smoothness, Sparsity
from .problem import MatrixProblem
from .solvers import choose_solver
from .views import Data

MAX_WEIGHT = 1e12


@memory_errors()
def factorize(
    V: Any,
    rank: int,
    loss: str | float = "is",
    *,
    W: Any = None,
    H: Any = None,
    fixed: Any = None,
    max_iter: int = MAX_ITER,
    tol: float = TOL,
    seed: int | None = 0,
    init: str = "random",
    restarts: int = 1,
    solver: str = "auto",
    smoothness: float = 0,
    sparsity: float = 0,
    l2: float = 0,
    orthogonality: float = 0,
    graph: Any = None,
    graph_weight: float = 0,
    weights: Any = None,
    floor: float = FLOOR,
    threads: int | None = None,
    device: Any = None,
    progress: Progress | None = None,
) -> Fit:
    """Find non-negative W (F, rank) and H (rank, N) with V ≈ W @ H.

    With m the mean of V, it minimises m^β · (D(V/m + floor | WH/m + floor) + penalties), which
    without penalties is the β-divergence in V's own units.

    Parameters
    ----------
    V : (F, N) array, SciPy sparse matrix or PyTorch tensor. Float32 stays float32.
    rank : The number of components.
    loss : "is" (for power spectra), "kl" or "frobenius" (for magnitudes), or a β from −1 to 4.
    W, H : A start, left untouched. W may have fewer than `rank` columns.
    fixed : Columns of W to hold: True for all that were given, a count, indices or a mask.
    max_iter, tol : Stop when the objective falls by under `tol` of itself an iteration; 0 never does.
    seed : Of the random starts. None draws new ones every time.
    init : "random", "nndsvd", "nndsvda", "nndsvdar", "svd" or "kmeans".
    restarts : Fit this many times and keep the best.
    solver : "auto" or "gentle" (extrapolated HALS or multiplicative updates), "mu", "hals", "als" or "online".
    smoothness : Weight, per row of V, on the IS divergence between neighbouring columns of H.
    sparsity : Weight on the L1 norm of H, as if W's columns summed to one.
    l2, orthogonality : Weights on ½‖W‖² and ¼‖WᵀW − I‖².
    graph, graph_weight : A symmetric (N, N) similarity matrix; similar columns get similar activations.
    weights : (F, N) weights on the loss. Zero means missing, and V may hold NaN there.
    floor : What counts as silence, relative to V's mean.
    threads : Defaults to the CPUs available. It never changes the result.
    device : A PyTorch device to run on, such as "cuda".
    progress : Called with the iteration and the objective after each step.

    Examples
    --------
    >>> fit = factorize(np.outer([1, 2, 3], [4, 5]), 1)
    >>> (fit.W @ fit.H).round(3).tolist()
    [[4.0, 5.0], [8.0, 10.0], [12.0, 15.0]]
    """
    began = time.perf_counter()
    matrix = as_floats("V", V)
    rank = check_rank(rank)
    data = check_data(matrix, loss, check_number("floor", floor, 1e-12, 1e3), weights, device)
    max_iter = check_integer("max_iter", max_iter, 0)
    tol = check_number("tol", tol)
    penalties = _penalties(data, smoothness, sparsity, l2, orthogonality, graph, graph_weight)
    method = choose_solver(solver, data, penalties)
    given = _Given.check(W, H, matrix.shape, rank)
    free = check_fixed(fixed, given.count, rank)
    _check_restarts(restarts, check_choice("init", init, starts.INITS), given)

    if given.count and given.H is None:  # a guess at H would only spoil the given templates
        method = replace(method, templates_first=False)
    normalise = not any(penalty.sets_scale for penalty in penalties)
    whole_problem = MatrixProblem(data, method, free, penalties)  # restarts share its copies of V

    def run(rng: np.random.Generator) -> tuple[Factors, History]:
        start = _in_solver_units(*given.completed(init, data, rng), data, normalise)
        problem = OnlineProblem(data, method, free, penalties, rng) if solver == "online" else whole_problem
        return descend(problem, start, max_iter, tol, method.extrapolation, data.cost_unit, progress)

    with using_threads(threads):
        runs = parallel_map(run, generators(seed, restarts))
    costs = np.array([history.cost[-1] for _, history in runs])
    factors, history = runs[costs.argmin()]
    templates, activations = _in_own_units(factors, data.scale, given.W, free, normalise)
    return Fit(
        **vars(history),
        W=returned_like(templates, V),
        H=returned_like(activations, V),
        restart_costs=costs,
        elapsed=time.perf_counter() - began,
        _data=data,
    )


@dataclass(frozen=True, eq=False)
class _Given:
    """The part of the start that the caller gave, in V's own units."""

    W: np.ndarray  # (F, from none to `rank` columns)
    H: np.ndarray | None
    rank: int

    @classmethod
    def check(cls, W: Any, H: Any, shape: tuple[int, int], rank: int) -> "_Given":
        rows, columns = shape
        W = np.empty((rows, 0)) if W is None else check_matrix("W", W, (rows, None))
        if W.shape[1] > rank:
            raise InputError(f"W has {W.shape[1]} columns, but rank is {rank}: raise rank or drop columns")
        if H is not None:
            H = check_matrix("H", H, (rank, columns))
        return cls(W, H, rank)

    @property
    def count(self) -> int:
        return self.W.shape[1]

    @property
    def is_whole(self) -> bool:
        return self.count == self.rank and self.H is not None

    def completed(self, init: str, data: Data, rng: np.random.Generator) -> starts.Start:
        """A whole start for the scaled data. New templates are as long as the given ones."""
        if self.H is not None and self.is_whole:
            return self.W, self.H / data.scale
        guessed_W, guessed_H = starts.start(init, data, self.rank, rng)
        W = np.hstack([self.W, guessed_W[:, self.count :] * self._typical_length()])
        if self.H is None:
            return W, starts.with_unit_mean(W, guessed_H)
        return W, self.H / data.scale

    def _typical_length(self) -> float:
        if not self.count:
            return 1.0
        return float(np.linalg.norm(self.W.astype(float), axis=0).mean()) or 1.0


def _penalties(
    data: Data, smoothness: float, sparsity: float, l2: float, orthogonality: float, graph: Any, graph_weight: float
) -> list[Penalty]:
    """Those whose weight is not zero."""
    rows, columns = data.V.shape
    penalties = [
        Smoothness(_check_weight("smoothness", smoothness) * rows),
        Sparsity(_check_weight("sparsity", sparsity)),
        Ridge(_check_weight("l2", l2)),
        Orthogonality(_check_weight("orthogonality", orthogonality)),
    ]
    if _check_weight("graph_weight", graph_weight) and graph is None:
        raise InputError(f"graph_weight is {graph_weight}, but there is no graph: pass graph=knn_graph(V)")
    if graph is not None:
        graph = check_graph(graph, columns)
        degrees = graph.sum(axis=1)
        penalties.append(Graph(float(graph_weight), like(graph, data.V), like(degrees, data.V)))
    return [penalty for penalty in penalties if penalty.weight]


def _check_weight(name: str, value: float) -> float:
    return check_number(name, value, 0, MAX_WEIGHT)


def _check_restarts(restarts: int, init: str, given: _Given) -> None:
    if check_integer("restarts", restarts) == 1:
        return
    if given.is_whole:
        cause = "W and H are given"
    elif init in starts.DETERMINISTIC:
        cause = f"init={init!r} is deterministic"
    else:
        return
    raise InputError(f"restarts is {restarts}, but {cause}, so all would end alike: use a random start")


def _in_solver_units(W: np.ndarray, H: np.ndarray, data: Data, normalise: bool) -> Factors:
    """One component a row. Templates that sum to one keep a start in any units clear of the floor."""
    sums = W.sum(axis=0, dtype=float)[:, None] if normalise else np.ones((len(H), 1))
    templates = W.T / np.where(sums > 0, sums, 1)
    return [floored(like(templates, data.V)), floored(like(H * sums, data.V))]


def _in_own_units(
    factors: Factors, scale: float, given: np.ndarray, free: np.ndarray, normalise: bool
) -> tuple[Array, Array]:
    """Fixed templates come back as they were given, and the others sum to one if the objective allows."""
    W, H = factors
    sums = row_sums(W) if normalise else like(np.ones((len(W), 1)), W)
    W = W / sums
    H = H * (sums * scale)
    held = np.setdiff1d(np.arange(len(W)), free)
    if len(held):
        templates = like(given.T[held], W)
        H[held] /= floored(row_sums(templates) / row_sums(W[held]))
        W[held] = templates
    return W.T, H
