"""The solver loop. It owns stopping, extrapolation, history and progress, for every model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from .arrays import Array
from .momentum import NONE, Extrapolation, Momentum

MAX_ITER = 200
TOL = 1e-4
PATIENCE = 5  # iterations over which the decrease is averaged: extrapolation makes it uneven

Factors = list[Array]
Progress = Callable[[int, float], object]


class Point(NamedTuple):
    """Factors, their objective, and what the next step can reuse from working it out."""

    factors: Factors
    loss: float
    penalty: float = 0.0
    gradient: Any = None
    iteration: int = 0

    @property
    def cost(self) -> float:
        return self.loss + self.penalty


class Problem(Protocol):
    def evaluate(self, factors: Factors) -> Point: ...

    def step(self, point: Point, momentum: Momentum) -> Factors:
        """Improve each factor in turn, and pass it through `momentum.at_once`."""


@dataclass(frozen=True, eq=False)
class History:
    """How a fit went.

    `cost` is the objective at the start and after each iteration, and `penalty` is the penalties'
    part of it. `stopped` is "converged" or "max_iter".
    """

    cost: np.ndarray
    penalty: np.ndarray
    stopped: str

    @property
    def n_iter(self) -> int:
        return len(self.cost) - 1


def descend(
    problem: Problem,
    factors: Factors,
    max_iter: int,
    tol: float,
    extrapolation: Extrapolation = NONE,
    unit: float = 1.0,
    progress: Progress | None = None,
) -> tuple[Factors, History]:
    """Step until the objective falls by less than `tol` of itself an iteration.

    If extrapolation would raise the objective, the plain step is taken and momentum starts again.
    Costs are reported in `unit`s.
    """
    point, momentum, stopped = problem.evaluate(factors), Momentum(extrapolation), "max_iter"
    costs, penalties = [point.cost], [point.penalty]
    for iteration in range(1, max_iter + 1):
        origin = point._replace(iteration=iteration)
        stepped = problem.step(origin, momentum)
        point = problem.evaluate(momentum.afterwards(origin.factors, stepped))
        if momentum.weight and not point.cost <= origin.cost:
            momentum.restart()
            point = problem.evaluate(problem.step(origin, momentum) if momentum.eager else stepped)
        momentum.build()
        costs.append(point.cost)
        penalties.append(point.penalty)
        if progress:
            progress(iteration, point.cost * unit)
        if tol and iteration >= PATIENCE and costs[-1 - PATIENCE] - point.cost <= tol * PATIENCE * abs(point.cost):
            stopped = "converged"
            break
    return point.factors, History(np.array(costs) * unit, np.array(penalties) * unit, stopped)
