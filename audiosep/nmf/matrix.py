"""`factorize`: checks its arguments, sets up a problem and hands it to the loop."""

import time
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..compute.tensors import memory_errors, to_numpy
from ..compute.threads import parallel_map, using_threads
from ..errors import InputError, check_choice, check_integer, check_number
from . import starts
from .annealing import best_start
from .arrays import like, returned_like
from .checks import (
    FLOOR,
    as_floats,
    check_data,
    check_fixed,
    check_floor,
    check_graph,
    check_rank,
    check_weight,
    generators,
)
from .fit import Fit
from .given import Given, in_own_units, in_solver_units
from .loop import MAX_ITER, TOL, Factors, History, Progress, descend
from .online import OnlineProblem
from .penalties import Graph, Orthogonality, Penalty, Ridge, Smoothness, Sparsity
from .problem import MatrixProblem
from .solvers import choose_solver
from .views import Data

INITS = ("auto", *starts.INITS)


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
    init: str = "auto",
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
    init : "random", "nndsvd", "nndsvda", "nndsvdar", "svd" or "kmeans". "auto" is random, except that below β = 1
        it also tries lowering a high floor in stages, and starts from there if that is clearly better.
    restarts : Fit this many times and keep the best.
    solver : "auto", "bold" or "gentle" (HALS or multiplicative updates, extrapolated from most to least),
        "mu", "hals", "als" or "online".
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
    data = check_data(matrix, loss, check_floor(floor), weights, device)
    max_iter = check_integer("max_iter", max_iter, 0)
    tol = check_number("tol", tol)
    penalties = _penalties(data, smoothness, sparsity, l2, orthogonality, graph, graph_weight)
    method = choose_solver(solver, data, penalties)
    given = Given.check(W, H, matrix.shape, rank)
    free = check_fixed(fixed, given.count, rank)
    given.check_restarts(restarts, check_choice("init", init, INITS))

    if given.lacks_activations:
        method = replace(method, templates_first=False)
    normalise = not any(penalty.sets_scale for penalty in penalties)
    whole_problem = MatrixProblem(data, method, free, penalties)  # restarts share its copies of V

    def run(rng: np.random.Generator) -> tuple[Factors, History]:
        if init == "auto" and given.is_empty and solver != "online":  # online never holds all of V
            whole_start = best_start(data, rank, penalties, rng)
        else:
            guess = partial(starts.start, "random" if init == "auto" else init, data, rank, rng)
            whole_start = given.completed(guess, data.scale)
        start = in_solver_units(*whole_start, data, normalise)
        problem = OnlineProblem(data, method, free, penalties, rng) if solver == "online" else whole_problem
        return descend(problem, start, max_iter, tol, method.extrapolation, data.cost_unit, progress)

    with using_threads(threads):
        runs = parallel_map(run, generators(seed, restarts))
    costs = np.array([history.cost[-1] for _, history in runs])
    factors, history = runs[costs.argmin()]
    templates, activations = in_own_units(factors, data.scale, given.W, free, normalise)
    return Fit(
        **vars(history),
        W=returned_like(templates, V),
        H=returned_like(activations, V),
        restart_costs=costs,
        elapsed=time.perf_counter() - began,
        _data=data,
    )


def penalty_of(fit: Fit, keyword: str, graph: Any = None) -> float:
    """What the penalty with that `keyword` of `factorize` would add to the objective of `fit`, at a weight of one."""
    data = fit._data
    (penalty,) = _penalties(data, graph=graph, **{keyword: 1})
    factors = in_solver_units(to_numpy(fit.W), to_numpy(fit.H) / data.scale, data, normalise=False)
    return float(penalty.cost(*factors)) * data.cost_unit


def _penalties(
    data: Data,
    smoothness: float = 0,
    sparsity: float = 0,
    l2: float = 0,
    orthogonality: float = 0,
    graph: Any = None,
    graph_weight: float = 0,
) -> list[Penalty]:
    """Those whose weight is not zero."""
    rows, columns = data.V.shape
    penalties = [
        Smoothness(check_weight("smoothness", smoothness) * rows),
        Sparsity(check_weight("sparsity", sparsity)),
        Ridge(check_weight("l2", l2)),
        Orthogonality(check_weight("orthogonality", orthogonality)),
    ]
    if check_weight("graph_weight", graph_weight) and graph is None:
        raise InputError(f"graph_weight is {graph_weight}, but there is no graph: pass graph=knn_graph(V)")
    if graph is not None:
        graph = check_graph(graph, columns)
        degrees = graph.sum(axis=1)
        penalties.append(Graph(float(graph_weight), like(graph, data.V), like(degrees, data.V)))
    return [penalty for penalty in penalties if penalty.weight]
