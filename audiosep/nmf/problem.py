"""V ≈ WH as a problem for the loop: the objective, and one step on each factor in turn."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from . import steps
from .arrays import Array, copy, fetched, index_of
from .loop import Factors, Point
from .momentum import Momentum
from .penalties import Penalty, Pull
from .solvers import Solver
from .views import Data, Gradient

TEMPLATES = 0  # places in the list of factors
ACTIVATIONS = 1


class MatrixProblem:
    """The factors are W (rank, F) and H (rank, N). `free` lists the templates that may move."""

    def __init__(self, data: Data, solver: Solver, free: np.ndarray, penalties: Sequence[Penalty] = ()) -> None:
        self.data = data
        self.solver = solver
        self.free = free
        self.penalties = penalties
        self._templates_first = solver.templates_first and len(free) > 0
        # Each view copies the data, so it is made when first needed.
        self.activations_view = cache(data.view)
        self.templates_view = cache(data.transposed().view)

    def evaluate(self, factors: Factors) -> Point:
        """The pass that gives the loss also gives the gradient in the factor that steps first."""
        W, H = factors
        penalty_cost = sum(penalty.cost(W, H) for penalty in self.penalties)
        if self._templates_first:
            gradient = self.templates_gradient(W, H, costed=True)
        else:
            gradient = self.activations_gradient(W, H, costed=True)
        loss, penalty_cost = fetched(gradient.cost, penalty_cost)
        return Point(factors, loss, penalty_cost, gradient)

    def step(self, point: Point, momentum: Momentum) -> Factors:
        def next_templates(W: Array, H: Array, gradient: Gradient) -> Array:
            stepped = self.step_templates(W, H, gradient, point.iteration)
            carried = momentum.at_once(TEMPLATES, W, stepped, gradient.Q)
            return keeping_fixed(W, carried, self.free)  # a bold step rescales every row

        def next_activations(W: Array, H: Array, gradient: Gradient) -> Array:
            stepped = self.step_activations(W, H, gradient, point.iteration)
            return momentum.at_once(ACTIVATIONS, H, stepped, gradient.Q)

        W, H = point.factors
        if self._templates_first:
            W = next_templates(W, H, point.gradient)
            H = next_activations(W, H, self.activations_gradient(W, H))
        else:
            H = next_activations(W, H, point.gradient)
            if len(self.free):
                W = next_templates(W, H, self.templates_gradient(W, H))
        return [W, H]

    def templates_gradient(self, W: Array, H: Array, costed: bool = False) -> Gradient:
        return self.templates_view().gradient(W, H, costed)

    def activations_gradient(self, W: Array, H: Array, costed: bool = False) -> Gradient:
        return self.activations_view().gradient(H, W, costed)

    def pulls_on_templates(self, W: Array, H: Array) -> list[Pull]:
        return [pull for penalty in self.penalties if (pull := penalty.on_templates(W, H))]

    def pulls_on_activations(self, W: Array, H: Array) -> list[Pull]:
        return [pull for penalty in self.penalties if (pull := penalty.on_activations(W, H))]

    def step_templates(self, W: Array, H: Array, gradient: Gradient, iteration: int) -> Array:
        pulls = self.pulls_on_templates(W, H)
        if self.solver.least_squares:
            return self.solver.least_squares(W, steps.penalised_least_squares(gradient, pulls), self.free, iteration)
        return keeping_fixed(W, steps.multiplicative(W, gradient, self.data.beta, pulls), self.free)

    def step_activations(self, W: Array, H: Array, gradient: Gradient, iteration: int) -> Array:
        pulls = self.pulls_on_activations(W, H)
        if self.solver.least_squares:
            all_rows = np.arange(len(H))
            return self.solver.least_squares(H, steps.penalised_least_squares(gradient, pulls), all_rows, iteration)
        return steps.multiplicative(H, gradient, self.data.beta, pulls)


def keeping_fixed(X: Array, stepped: Array, free: np.ndarray) -> Array:
    """The `free` rows of `stepped`, and the other rows of X."""
    if len(free) == len(X):
        return stepped
    out = copy(X)
    rows = index_of(free)
    out[rows] = stepped[rows]
    return out
