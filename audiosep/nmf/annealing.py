"""The default start: a random one, unless a trial on some of the columns finds a clearly better minimum.

Below β = 1 the loss cares about faint entries nearly as much as loud ones, and from a random start the faint
background can take the components that a few loud sounds need. Under a high floor the loss sees only the loud entries,
and lowering the floor in stages lets in the rest. Where the faint parts deserve those components, that does harm.
So both ways are tried.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..compute.tensors import to_numpy
from .arrays import like
from .given import in_solver_units
from .loop import Factors, descend
from .penalties import Graph, Penalty
from .problem import MatrixProblem
from .solvers import choose_solver
from .starts import Start, start
from .views import Data

FLOORS = (1.0, 0.1, 0.01)  # of the mean
DRAWS = 3  # starts under the highest floor
STAGE_ITERATIONS = 12
LAST_ITERATIONS = 20  # with the true floor and the penalties
RIVAL_ITERATIONS = 40  # from the random start
MARGIN = 0.02  # by which annealing must win, since a trial only hints at the end
COLUMNS_PER_COMPONENT = 32  # in the trial
LEAST_COLUMNS = 400


class _Trial(NamedTuple):
    factors: Factors
    cost: float


def best_start(data: Data, rank: int, penalties: Sequence[Penalty], rng: np.random.Generator) -> Start:
    """As `starts.start`. Where annealing does not win, it is the very start of init="random"."""
    W, H = start("random", data, rank, rng)
    if data.beta >= 1 or data.floor >= FLOORS[-1] or rank == 1:
        return W, H

    stride = math.ceil(H.shape[1] / max(COLUMNS_PER_COMPONENT * rank, LEAST_COLUMNS))
    sample = data.columns(slice(None, None, stride))
    penalties = [penalty for penalty in penalties if not isinstance(penalty, Graph)]  # a graph needs every column
    rival = _fit(sample, in_solver_units(W, H[:, ::stride], data), RIVAL_ITERATIONS, penalties)
    annealed = _fit(sample, _annealed(sample, rank, rng), LAST_ITERATIONS, penalties)
    if not annealed.cost < (1 - MARGIN) * rival.cost:
        return W, H

    templates, activations = annealed.factors
    if stride > 1:
        _, activations = _fit(data, [templates, like(H, data.V)], STAGE_ITERATIONS, hold_templates=True).factors
    return to_numpy(templates).T, to_numpy(activations)


def _annealed(data: Data, rank: int, rng: np.random.Generator) -> Factors:
    highest, *lower = (replace(data, floor=floor) for floor in FLOORS)
    draws = [in_solver_units(*start("random", data, rank, rng), data) for _ in range(DRAWS)]
    trials = [_fit(highest, draw, STAGE_ITERATIONS) for draw in draws]
    factors = min(trials, key=lambda trial: trial.cost).factors
    for stage in lower:
        factors = _fit(stage, factors, STAGE_ITERATIONS).factors
    return factors


def _fit(
    data: Data, factors: Factors, iterations: int, penalties: Sequence[Penalty] = (), hold_templates: bool = False
) -> _Trial:
    solver = choose_solver("bold", data, penalties)  # "auto" drives entries so low that smoothing is slow to recover
    free = np.arange(0 if hold_templates else len(factors[0]))
    problem = MatrixProblem(data, solver, free, penalties)
    factors, history = descend(problem, factors, iterations, tol=0, extrapolation=solver.extrapolation)
    return _Trial(factors, history.cost[-1])
