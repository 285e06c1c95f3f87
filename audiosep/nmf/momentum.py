"""Extrapolation: carrying a step further, in the direction that the last ones took (Ang & Gillis 2019)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compute.tensors import is_tensor
from .arrays import Array, floored, smallest
from .ratios import carried

OVERSHOOT = 0.9  # at 1, components that share no rows would swing to and fro for ever


class Extrapolation(NamedTuple):
    """`move` takes a factor, where its step ends, where its last step ended, and the momentum's weight."""

    move: Callable[[Array, Array, Array, float], Array]
    most_weight: float
    eager: bool = False  # whether it moves each factor before the next one steps, or all of them afterwards


class Momentum:
    """One fit's extrapolation, with Nesterov's (1983) weights. Until it is built up, steps stay as they are.

    Factors are known by their place in the problem's list.
    """

    def __init__(self, extrapolation: Extrapolation) -> None:
        self._extrapolation = extrapolation
        self._last_stepped: dict[int, Array] = {}
        self.eager = extrapolation.eager
        self.restart()

    def restart(self) -> None:
        self._term = _next_term(1.0)
        self.weight = 0.0

    def build(self) -> None:
        """Raise the weight for the next iteration."""
        last_term = self._term
        self._term = _next_term(last_term)
        self.weight = min((last_term - 1) / self._term, self._extrapolation.most_weight)

    def at_once(self, place: int, X: Array, stepped: Array) -> Array:
        """Where one factor goes as soon as it has stepped."""
        return self._carry(place, X, stepped) if self.eager else stepped

    def afterwards(self, factors: list[Array], stepped: list[Array]) -> list[Array]:
        """Where the factors go when all have stepped."""
        if self.eager:
            return stepped
        return [self._carry(place, X, stepped[place]) for place, X in enumerate(factors)]

    def _carry(self, place: int, X: Array, stepped: Array) -> Array:
        previous = self._last_stepped.get(place)
        self._last_stepped[place] = stepped
        if not self.weight or stepped is X:
            return stepped
        return self._extrapolation.move(X, stepped, previous, self.weight)


def _next_term(term: float) -> float:
    return float(1 + (1 + 4 * term * term) ** 0.5) / 2


def _linear(X: Array, stepped: Array, previous: Array, weight: float) -> Array:
    return floored(stepped + weight * (stepped - previous))


def _by_ratios(X: Array, stepped: Array, previous: Array, weight: float, overshoot: float = 0.0) -> Array:
    """With `overshoot`, each column keeps its sum: a step gets that right at once, and is slow only to share it."""
    if not is_tensor(X):
        from . import kernels

        fills_a_vector = X.shape[1] * X.itemsize >= kernels.BYTES
        if fills_a_vector:
            out = np.empty(X.shape, X.dtype)
            arrays = map(np.ascontiguousarray, (X, stepped, previous))
            kernels.carry(*arrays, weight, overshoot, smallest(X), out)
            return out
    out = carried(X, stepped, previous, weight, overshoot)
    if overshoot:
        out = out * (stepped.sum(axis=0) / out.sum(axis=0))
    return floored(out)


NONE = Extrapolation(_linear, most_weight=0)
LINEAR = Extrapolation(_linear, most_weight=0.9)
GEOMETRIC = Extrapolation(_by_ratios, most_weight=0.9)
BOLD = Extrapolation(partial(_by_ratios, overshoot=OVERSHOOT), most_weight=0.7, eager=True)
