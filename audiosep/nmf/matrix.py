"""`factorize`: checks its arguments, sets up a problem and hands it to the loop."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_choice, check_integer, check_number
from . import starts
from .arrays import Array, floored, is_tensor, like, to_numpy
from .checks import FLOOR, as_floats, check_data, check_fixed, check_graph, check_matrix, check_rank, generators
from .fit import Fit
from .loop import MAX_ITER, TOL, Factors, History, Progress, descend
from .online import OnlineProblem
from .penalties import Graph, Orthogonality, Penalty, Ridge, Smoothness, Sparsity
from .problem import MatrixProblem
from .solvers import choose_solver
from .views import Data

MAX_WEIGHT = 1e12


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
    loss : "is" (for power spectra), "kl" or "frobenius" (for magnitudes), or a β from −1 to 4.
    W, H : A start, left untouched. W may have fewer than `rank` columns.
    fixed : Columns of W to hold: True for all that were given, a count, indices or a mask.
    max_iter, tol : Stop when the objective falls by under `tol` of itself an iteration; 0 never does.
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
    V, rank = as_floats("V", V), check_rank(rank)
    data = check_data(V, loss, check_number("floor", floor, 1e-12, 1e3), weights, device)
    max_iter, tol = check_integer("max_iter", max_iter, 0), check_number("tol", tol)
    penalties = _penalties(data, smoothness, sparsity, l2, orthogonality, graph, graph_weight)
    method = choose_solver(solver, data, list(penalties))
    W, H = _check_start(W, H, V.shape, rank)
    if W.size and H is None:  # a guess at H would only spoil the given templates
        method = replace(method, templates_first=False)
    free = check_fixed(fixed, W.shape[1], rank)
    complete = W.shape[1] == rank and H is not None
    check_choice("init", init, starts.INITS)
    if check_integer("restarts", restarts) > 1 and (complete or init in starts.DETERMINISTIC):
        cause = "W and H are given" if complete else f"init={init!r} is deterministic"
        raise InputError(f"restarts is {restarts}, but {cause}, so all would end alike: use a random start")

    def run(rng: np.random.Generator) -> tuple[Factors, History]:
        guess = (W, H) if complete else starts.start(init, data, rank, rng)
        start_W = np.hstack([W, guess[0][:, W.shape[1] :] * (_typical_length(W))])
        start_H = starts.with_unit_mean(start_W, guess[1]) if H is None else H / data.scale
        problem = shared or OnlineProblem(data, method, free, list(penalties.values()), rng)
        factors = [floored(like(X, data.V)) for X in _balanced(start_W, start_H, not (l2 or orthogonality))]
        return descend(problem, factors, max_iter, tol, method.extrapolation, data.scale**data.beta, progress)

    with using_threads(threads):
        shared = None if solver == "online" else MatrixProblem(data, method, free, list(penalties.values()))
        runs = parallel_map(run, generators(seed, restarts))
    costs = np.array([history.cost[-1] for _, history in runs])
    factors, history = runs[costs.argmin()]
    templates, activations = _in_own_units(factors, data.scale, W, free, normalise=not (l2 or orthogonality))
    if not is_tensor(V):
        templates, activations = to_numpy(templates), to_numpy(activations)
    elapsed = time.perf_counter() - began
    return Fit(**vars(history), W=templates, H=activations, restart_costs=costs, elapsed=elapsed, _data=data)


def _penalties(
    data: Data, smoothness: float, sparsity: float, l2: float, orthogonality: float, graph: Any, graph_weight: float
) -> dict[str, Penalty]:
    def weight(name: str, value: float) -> float:
        return check_number(name, value, 0, MAX_WEIGHT)

    rows, columns = data.V.shape
    penalties = {
        "smoothness": Smoothness(weight("smoothness", smoothness) * rows),
        "sparsity": Sparsity(weight("sparsity", sparsity)),
        "l2": Ridge(weight("l2", l2)),
        "orthogonality": Orthogonality(weight("orthogonality", orthogonality)),
    }
    if weight("graph_weight", graph_weight) and graph is None:
        raise InputError(f"graph_weight is {graph_weight}, but there is no graph: pass graph=knn_graph(V)")
    if graph is not None:
        graph = check_graph(graph, columns)
        penalties["graph"] = Graph(float(graph_weight), like(graph, data.V), like(graph.sum(axis=1), data.V))
    return {name: penalty for name, penalty in penalties.items() if penalty.weight}


def _check_start(W: Any, H: Any, shape: tuple[int, int], rank: int) -> tuple[np.ndarray, Any]:
    W = np.empty((shape[0], 0)) if W is None else check_matrix("W", W, (shape[0], None))
    if W.shape[1] > rank:
        raise InputError(f"W has {W.shape[1]} columns, but rank is {rank}: raise rank or drop columns")
    return W, None if H is None else check_matrix("H", H, (rank, shape[1]))


def _typical_length(W: np.ndarray) -> float:
    return float(np.linalg.norm(W.astype(float), axis=0).mean()) or 1.0 if W.size else 1.0


def _balanced(W: np.ndarray, H: np.ndarray, rescale: bool) -> Factors:
    """The loop's layout. Templates that sum to one keep a start in any units clear of the floor."""
    sums = W.sum(axis=0, dtype=float)[:, None] if rescale else np.ones((len(H), 1))
    return [W.T / np.where(sums > 0, sums, 1), H * sums]


def _in_own_units(
    factors: Factors, scale: float, given: np.ndarray, free: np.ndarray, normalise: bool
) -> tuple[Array, Array]:
    """Fixed templates come back as they were given, and the others sum to one if the objective allows."""
    W, H = factors
    held = np.setdiff1d(np.arange(len(W)), free)
    sums = W.sum(axis=1)[:, None] if normalise else like(np.ones((len(W), 1)), W)
    W, H = W / sums, H * (sums * scale)
    if len(held):
        templates = like(given.T[held], W)
        H[held] /= floored(templates.sum(axis=1) / W[held].sum(axis=1))[:, None]
        W[held] = templates
    return W.T, H
