"""Mini-batch updates (Lefèvre, Bach & Févotte 2011), for data that is read a few columns at a time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..compute.threads import even_spans, parallel_map
from .arrays import Array, floored, is_sparse, is_tensor, smallest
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
    """The templates' majoriser, summed over the batches so far."""

    numerator: Array = 0
    denominator: Array = 0

    def update(self, problem: MatrixProblem, W: Array, H: Array) -> Array:
        """Take in one batch with its activations, and return the best templates."""
        low, high = powers(problem.data.beta)
        P, Q, gram, _ = problem.templates_view().gradient(W, H)
        Q = gram @ W if Q is None else Q
        for penalty in problem.penalties:
            if pull := penalty.on_templates(W, H):
                Q = Q + pull.Q
        self.numerator = MEMORY * self.numerator + P * W ** (1 - low)
        self.denominator = MEMORY * self.denominator + Q * W ** (1 - high) + smallest(W) ** 2
        return keeping_fixed(W, floored((self.numerator / self.denominator) ** (1 / (high - low))), problem.free)


class OnlineProblem:
    """A step is one pass over the batches in random order. It may raise the objective."""

    def __init__(
        self, data: Data, solver: Solver, free: np.ndarray, penalties: Sequence[Penalty], rng: np.random.Generator
    ) -> None:
        self._batch = lambda columns: MatrixProblem(data.columns(columns), solver, free, penalties)
        count = data.V.shape[1]
        self._columns = [slice(*span) for span in even_spans(count, -(-count // BATCH_SIZE))]
        self._data, self._penalties, self._rng, self._evidence = data, penalties, rng, Evidence()

    def evaluate(self, factors: Factors) -> Point:
        W, H = factors

        def loss(columns: slice) -> float:
            batch = self._data.columns(columns)
            if not is_sparse(batch.V) and not is_tensor(batch.V) and batch.V.flags.f_contiguous:  # quicker to copy
                return batch.transposed().view().loss(W, H[:, columns])
            return batch.view().loss(H[:, columns], W)

        penalty = sum(penalty.cost(W, H) for penalty in self._penalties)
        return Point(factors, sum(parallel_map(loss, self._columns)), penalty)

    def step(self, point: Point, momentum: Momentum) -> Factors:
        W, H = point.factors[0], point.factors[1] * 1
        for index in self._rng.permutation(len(self._columns)):
            columns = self._columns[index]
            batch, h = self._batch(columns), H[:, columns]
            for _ in range(1 if batch.solver.least_squares else INNER_STEPS):
                h = batch.step_activations(W, h, batch.activations_view().gradient(h, W), point.iteration)
            H[:, columns], W = h, self._evidence.update(batch, W, h)
        return [W, H]
