"""Extrapolation: carrying a step further, in the direction that the last ones took (Ang & Gillis 2019)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compute.tensors import is_tensor
from .arrays import Array, floored, smallest
from .ratios import OVERSHOOT, carried, steered

LIFT = 0.1  # of a column's mean: smaller entries rise faster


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
    if _suits_kernels(X):
        from .kernels import carry

        out = np.empty(X.shape, X.dtype)
        carry(*map(np.ascontiguousarray, (X, stepped, previous)), weight, overshoot, smallest(X), out)
        return out
    out = carried(X, stepped, previous, weight, overshoot)
    return floored(_with_sums_of(stepped, out) if overshoot else out)


def _by_entry(X: Array, stepped: Array, previous: Array, weight: float, lift: float = 0.0) -> Array:
    """Each entry finds its own weight."""
    if _suits_kernels(X):
        from .kernels import steer

        out = np.empty(X.shape, X.dtype)
        steer(*map(np.ascontiguousarray, (X, stepped, previous)), lift, smallest(X), out)
        return out
    out = steered(X, stepped, previous, small=lift * stepped.mean(axis=0))
    return floored(_with_sums_of(stepped, out))


def _with_sums_of(stepped: Array, X: Array) -> Array:
    """A step gets each column's sum right at once, and is slow only to share it. So that must not overshoot."""
    return X * (stepped.sum(axis=0) / X.sum(axis=0))


def _suits_kernels(X: Array) -> bool:
    if is_tensor(X):
        return False
    from ..compute.lanes import BYTES

    return X.shape[1] * X.itemsize >= BYTES


NONE = Extrapolation(_linear, most_weight=0)
LINEAR = Extrapolation(_linear, most_weight=0.9)
GEOMETRIC = Extrapolation(_by_ratios, most_weight=0.9)
BOLD = Extrapolation(partial(_by_ratios, overshoot=OVERSHOOT), most_weight=0.7, eager=True)
STEERED = Extrapolation(_by_entry, most_weight=1, eager=True)
LIFTED = Extrapolation(partial(_by_entry, lift=LIFT), most_weight=1, eager=True)
