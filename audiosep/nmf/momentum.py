"""Extrapolation: carrying a step further, in the direction that the last ones took (Ang & Gillis 2019)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..compute.tensors import is_tensor
from .arrays import Array, floored, smallest
from .ratios import OVERSHOOT, carried, steered


class Step(NamedTuple):
    """One factor's step."""

    X: Array  # where it began
    stepped: Array  # where it ends
    previous: Array  # where the last one ended
    Q: Array = None  # the positive part of the gradient at X, if the extrapolation is eager


class Extrapolation(NamedTuple):
    """`move` takes a step and the momentum's weight."""

    move: Callable[[Step, float], Array]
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

    def at_once(self, place: int, X: Array, stepped: Array, Q: Array) -> Array:
        """Where one factor goes as soon as it has stepped."""
        return self._carry(place, X, stepped, Q) if self.eager else stepped

    def afterwards(self, factors: list[Array], stepped: list[Array]) -> list[Array]:
        """Where the factors go when all have stepped."""
        if self.eager:
            return stepped
        return [self._carry(place, X, stepped[place]) for place, X in enumerate(factors)]

    def _carry(self, place: int, X: Array, stepped: Array, Q: Array = None) -> Array:
        previous = self._last_stepped.get(place)
        self._last_stepped[place] = stepped
        if not self.weight or stepped is X:
            return stepped
        return self._extrapolation.move(Step(X, stepped, previous, Q), self.weight)


def _next_term(term: float) -> float:
    return float(1 + (1 + 4 * term * term) ** 0.5) / 2


def _linear(step: Step, weight: float) -> Array:
    return floored(step.stepped + weight * (step.stepped - step.previous))


def _by_ratios(step: Step, weight: float, overshoot: float = 0.0) -> Array:
    """With `overshoot`, each column keeps its sum: a step gets that right at once, and is slow only to share it."""
    X, stepped, previous, _ = step
    if _suits_kernels(X):
        from .kernels import carry

        out = np.empty(X.shape, X.dtype)
        carry(*map(np.ascontiguousarray, (X, stepped, previous)), weight, overshoot, smallest(X), out)
        return out
    out = carried(X, stepped, previous, weight, overshoot)
    if overshoot:
        out = out * (stepped.sum(axis=0) / out.sum(axis=0))
    return floored(out)


def _by_entry(step: Step, weight: float) -> Array:
    """Each entry finds its own weight. Times Q, entries are their parts in the model, whose sums are kept."""
    X, stepped, previous, Q = step
    Q = floored(Q)
    if _suits_kernels(X):
        from .kernels import steer

        out = np.empty(X.shape, X.dtype)
        steer(*map(np.ascontiguousarray, (X, stepped, previous, Q)), smallest(X), out)
        return out
    parts = stepped * Q
    out = steered(X, stepped, previous, share=floored(parts / parts.mean(axis=0)))
    return floored(out * (parts.sum(axis=0) / (out * Q).sum(axis=0)))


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
