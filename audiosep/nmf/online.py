"""Mini-batch updates (Lefèvre, Bach & Févotte 2011), for data that is read a few columns at a time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..compute.threads import even_spans, parallel_map
from .arrays import Array, copy, floored, smallest
from .loop import Factors, Point
from .losses import powers
from .momentum import Momentum
from .penalties import Penalty
from .problem import MatrixProblem, keeping_fixed
from .solvers import Solver
from .views import Data

BATCH_SIZE = 1024
INNER_STEPS = 3  # on a batch's activations, before the templates learn from them
MEMORY = 0.7  # how much of earlier batches each new one leaves


@dataclass
class Evidence:
    """The templates' majoriser, summed over the batches so far. Both parts are (rank, F)."""

    numerator: Array = 0
    denominator: Array = 0

    def update(self, batch: MatrixProblem, W: Array, H: Array) -> Array:
        """Take in one batch with its activations, and return the best templates."""
        gradient = batch.templates_gradient(W, H)
        Q = gradient.positive_part(W)
        for pull in batch.pulls_on_templates(W, H):
            Q = Q + pull.Q
        low, high = powers(batch.data.beta)
        self.numerator = MEMORY * self.numerator + gradient.P * W ** (1 - low)
        self.denominator = MEMORY * self.denominator + Q * W ** (1 - high) + smallest(W) ** 2
        best = (self.numerator / self.denominator) ** (1 / (high - low))
        return keeping_fixed(W, floored(best), batch.free)


class OnlineProblem:
    """A step is one pass over the batches in random order. It may raise the objective."""

    def __init__(
        self, data: Data, solver: Solver, free: np.ndarray, penalties: Sequence[Penalty], rng: np.random.Generator
    ) -> None:
        self._data = data
        self._solver = solver
        self._free = free
        self._penalties = penalties
        self._rng = rng
        self._evidence = Evidence()
        columns = data.V.shape[1]
        self._batches = [slice(*span) for span in even_spans(columns, math.ceil(columns / BATCH_SIZE))]

    def evaluate(self, factors: Factors) -> Point:
        W, H = factors

        def loss_of(columns: slice) -> float:
            batch = self._data.columns(columns)
            if isinstance(batch.V, np.ndarray) and batch.V.flags.f_contiguous:  # its transpose is quicker to copy
                return batch.transposed().view().loss(W, H[:, columns])
            return batch.view().loss(H[:, columns], W)

        loss = sum(parallel_map(loss_of, self._batches))
        return Point(factors, loss, float(sum(penalty.cost(W, H) for penalty in self._penalties)))

    def step(self, point: Point, momentum: Momentum) -> Factors:
        W, H = point.factors
        H = copy(H)
        inner_steps = 1 if self._solver.least_squares else INNER_STEPS
        for index in self._rng.permutation(len(self._batches)):
            columns = self._batches[index]
            batch = MatrixProblem(self._data.columns(columns), self._solver, self._free, self._penalties)
            activations = H[:, columns]
            for _ in range(inner_steps):
                gradient = batch.activations_gradient(W, activations)
                activations = batch.step_activations(W, activations, gradient, point.iteration)
            H[:, columns] = activations
            W = self._evidence.update(batch, W, activations)
        return [W, H]
