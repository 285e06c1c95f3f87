"""V ≈ WH as a problem for the loop: the objective, and one step on each factor in turn."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from . import steps
from .arrays import Array, like
from .loop import Factors, Point
from .momentum import Momentum
from .penalties import Penalty, Pull, Ridge, Smoothness
from .solvers import Solver
from .views import Data, Gradient


class MatrixProblem:
    """The factors are [W, H], each with one component a row. `free` lists the templates that may move."""

    def __init__(self, data: Data, solver: Solver, free: np.ndarray, penalties: Sequence[Penalty] = ()) -> None:
        self.data, self.solver, self.free, self.penalties = data, solver, free, penalties
        self._templates_first = solver.templates_first and len(free) > 0
        # Each view copies the data, so it is made when first needed.
        self.activations_view, self.templates_view = cache(data.view), cache(data.transposed().view)

    def evaluate(self, factors: Factors) -> Point:
        W, H = factors
        view, X, Y = (self.templates_view, W, H) if self._templates_first else (self.activations_view, H, W)
        gradient = view().gradient(X, Y, costed=True)
        return Point(factors, gradient.cost, sum(penalty.cost(W, H) for penalty in self.penalties), gradient)

    def step(self, point: Point, momentum: Momentum) -> Factors:
        (W, H), iteration = point.factors, point.iteration

        def templates(gradient: Gradient) -> Array:
            stepped = self.step_templates(W, H, gradient, iteration)
            return keeping_fixed(W, momentum.at_once(0, W, stepped), self.free)  # a bold step rescales every row

        def activations(gradient: Gradient) -> Array:
            return momentum.at_once(1, H, self.step_activations(W, H, gradient, iteration))

        if self._templates_first:
            W = templates(point.gradient)
            return [W, activations(self.activations_view().gradient(H, W))]
        H = activations(point.gradient)
        return [templates(self.templates_view().gradient(W, H)) if len(self.free) else W, H]

    def step_activations(self, W: Array, H: Array, gradient: Gradient, iteration: int) -> Array:
        pulls = [pull for penalty in self.penalties if (pull := penalty.on_activations(W, H))]
        if self.solver.least_squares:
            return self.solver.least_squares(H, _shifted(gradient, pulls), np.arange(len(H)), iteration)
        smoothing = sum(penalty.weight for penalty in self.penalties if isinstance(penalty, Smoothness))
        return steps.multiplicative(H, gradient, self.data.beta, pulls, smoothing)

    def step_templates(self, W: Array, H: Array, gradient: Gradient, iteration: int) -> Array:
        pulls = [pull for penalty in self.penalties if (pull := penalty.on_templates(W, H))]
        if self.solver.least_squares:
            ridge = sum(penalty.weight for penalty in self.penalties if isinstance(penalty, Ridge))
            return self.solver.least_squares(W, _shifted(gradient, pulls, ridge), self.free, iteration)
        return keeping_fixed(W, steps.multiplicative(W, gradient, self.data.beta, pulls), self.free)


def keeping_fixed(W: Array, stepped: Array, free: np.ndarray) -> Array:
    if len(free) == len(W):
        return stepped
    out = W * 1
    out[free] = stepped[free]
    return out


def _shifted(gradient: Gradient, pulls: Sequence[Pull], ridge: float = 0) -> Gradient:
    """Least squares stays least squares: a linear penalty moves P, and a ridge adds to the Gram matrix."""
    P, gram = gradient.P, gradient.gram
    for pull in pulls:
        if pull.high == 1:
            P = P - pull.Q
    return Gradient(P, gram=gram + like(ridge * np.eye(len(gram)), gram) if ridge else gram)
