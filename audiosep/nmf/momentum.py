"""Extrapolation: carrying a step further, in the direction that the last ones took."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from .arrays import Array, floored, is_tensor, smallest
from .ratios import carried

OVERSHOOT = 0.9  # at 1, components that share no rows would swing to and fro for ever


class Extrapolation(NamedTuple):
    """`move` takes a factor, where its step ends, where its last step ended, and the momentum's weight."""

    move: Callable[[Array, Array, Array, float], Array]
    most_weight: float
    eager: bool = False  # whether it moves each factor before the next one steps, or all of them afterwards


class Momentum:
    """One fit's extrapolation, with Nesterov's weights. Until it is built up, steps stay as they are."""

    def __init__(self, extrapolation: Extrapolation) -> None:
        self._move, self._most_weight, self.eager = extrapolation
        self._stepped: dict[int, Array] = {}
        self.restart()

    def restart(self) -> None:
        self._t, self.weight = _next_term(1.0), 0.0

    def build(self) -> None:
        last, self._t = self._t, _next_term(self._t)
        self.weight = min((last - 1) / self._t, self._most_weight)

    def at_once(self, factor: int, X: Array, stepped: Array) -> Array:
        return self._carry(factor, X, stepped) if self.eager else stepped

    def afterwards(self, factors: list[Array], stepped: list[Array]) -> list[Array]:
        pairs = enumerate(zip(factors, stepped, strict=True))
        return stepped if self.eager else [self._carry(factor, *pair) for factor, pair in pairs]

    def _carry(self, factor: int, X: Array, stepped: Array) -> Array:
        previous, self._stepped[factor] = self._stepped.get(factor), stepped
        return self._move(X, stepped, previous, self.weight) if self.weight and stepped is not X else stepped


def _next_term(t: float) -> float:
    return float(1 + (1 + 4 * t * t) ** 0.5) / 2


def _linear(X: Array, stepped: Array, previous: Array, weight: float) -> Array:
    return floored(stepped + weight * (stepped - previous))


def _by_ratios(X: Array, stepped: Array, previous: Array, weight: float, overshoot: float = 0) -> Array:
    """With `overshoot`, each column keeps its sum: a step gets that right at once, and is slow only to share it."""
    if not is_tensor(X):
        from . import kernels

        if X.shape[1] * X.itemsize >= kernels.BYTES:
            out, arrays = np.empty(X.shape, X.dtype), map(np.ascontiguousarray, (X, stepped, previous))
            kernels.carry(*arrays, weight, float(overshoot), smallest(X), out)
            return out
    out = carried(X, stepped, previous, weight, overshoot)
    return floored(out * (stepped.sum(axis=0) / out.sum(axis=0)) if overshoot else out)


NONE = Extrapolation(_linear, 0)
LINEAR = Extrapolation(_linear, 0.9)
GEOMETRIC = Extrapolation(_by_ratios, 0.9)
BOLD = Extrapolation(partial(_by_ratios, overshoot=OVERSHOOT), 0.7, eager=True)
