"""The solver loop. It owns stopping, extrapolation, history and progress, for every model."""

import math
from collections.abc import Callable, Sequence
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

    @property
    def falls(self) -> np.ndarray:
        """After each iteration, the recent fall of the objective per iteration, over its size. `tol` bounds it."""
        return np.array([_recent_fall(self.cost[:end]) for end in range(2, len(self.cost) + 1)])


def descend(
    problem: Problem,
    factors: Factors,
    max_iter: int,
    tol: float,
    extrapolation: Extrapolation = NONE,
    unit: float = 1.0,
    progress: Progress | None = None,
) -> tuple[Factors, History]:
    """Step from `factors` until the objective falls by less than `tol` of itself an iteration.

    If extrapolation would raise the objective, the plain step is taken and momentum starts again.
    Costs are reported in `unit`s.
    """
    momentum = Momentum(extrapolation)
    point = problem.evaluate(factors)
    costs = [point.cost]
    penalties = [point.penalty]
    stopped = "max_iter"
    for iteration in range(1, max_iter + 1):
        point = _iterate(problem, point._replace(iteration=iteration), momentum)
        costs.append(point.cost)
        penalties.append(point.penalty)
        if progress:
            progress(iteration, point.cost * unit)
        if _has_converged(costs, tol):
            stopped = "converged"
            break
    return point.factors, History(np.array(costs) * unit, np.array(penalties) * unit, stopped)


def _iterate(problem: Problem, origin: Point, momentum: Momentum) -> Point:
    stepped = problem.step(origin, momentum)
    point = problem.evaluate(momentum.afterwards(origin.factors, stepped))
    fell = point.cost <= origin.cost  # false for NaN, too
    if momentum.weight and not fell:
        momentum.restart()
        if momentum.eager:  # the extrapolation is in the step already
            stepped = problem.step(origin, momentum)
        point = problem.evaluate(stepped)
    momentum.build()
    return point


def _has_converged(costs: list[float], tol: float) -> bool:
    return tol > 0 and len(costs) > PATIENCE and _recent_fall(costs) <= tol


def _recent_fall(costs: Sequence[float] | np.ndarray) -> float:
    recent = costs[-1 - PATIENCE :]
    fall = float(recent[0] - recent[-1]) / (len(recent) - 1)
    if not recent[-1]:  # an exact fit
        return math.inf if fall > 0 else 0.0
    return fall / abs(float(recent[-1]))
