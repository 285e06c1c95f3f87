"""What a frame knows of the frames around it: all that differs between recordings and live audio.

Arrays are (..., frames, columns), and times are in seconds.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np

from ..compute.tensors import to_numpy
from ..nmf.arrays import Array, like, namespace
from .analysis import FRAME_RATE

# How far the model looks around a frame, in seconds.
INSTANT, SYLLABLE, WORD, PHRASE, SENTENCE, PARAGRAPH = 0.05, 0.08, 0.16, 1.2, 2.4, 4.0


def decay(seconds: float) -> float:
    return math.exp(-1 / (seconds * FRAME_RATE))


class Context(ABC):
    live: bool  # whether the future is hidden

    @abstractmethod
    def sum(self, x: Array, seconds: float) -> Array:
        """The sum of all frames, each weighted by exp(−its distance / seconds)."""

    @abstractmethod
    def mean(self, x: Array, seconds: float) -> Array:
        """`sum`, with weights that add up to one."""

    @abstractmethod
    def floor(self, x: Array, seconds: float) -> Array:
        """The highest level that x holds for so long without a dip."""

    @abstractmethod
    def before(self, x: Array) -> Array:
        """The previous frame, or else this one."""

    def after(self, x: Array) -> Array:
        """The next frame, or else this one."""
        return x


class Passage(Context):
    """Many frames at once. With `live`, each sees what it would have seen as a `Moment`."""

    def __init__(self, live: bool = False) -> None:
        self.live = live

    def sum(self, x: Array, seconds: float) -> Array:
        from .kernels import leaky_sum

        batch = np.ascontiguousarray(x).reshape(-1, *x.shape[-2:])
        return leaky_sum(batch, x.dtype.type(decay(seconds)), True, not self.live).reshape(x.shape)

    def mean(self, x: Array, seconds: float) -> Array:
        return self.sum(x, seconds) / self.sum(like(np.ones((x.shape[-2], 1)), x), seconds)

    def floor(self, x: Array, seconds: float) -> Array:
        levels = to_numpy(x).swapaxes(0, -2)
        width = min(round(seconds * FRAME_RATE), len(levels))
        padding = np.zeros((width - 1, *levels.shape[1:]), levels.dtype)
        if self.live:
            floor = _sliding(np.minimum, np.concatenate([padding + np.inf, levels]), width)
        else:  # an opening, which unlike a minimum follows a step in the noise at once
            lows = _sliding(np.minimum, levels, width)
            floor = _sliding(np.maximum, np.concatenate([padding, lows, padding]), width)
        return like(floor.swapaxes(0, -2), x)

    def before(self, x: Array) -> Array:
        return namespace(x).concatenate([x[..., :1, :], x[..., :-1, :]], axis=-2)

    def after(self, x: Array) -> Array:
        return x if self.live else namespace(x).concatenate([x[..., 1:, :], x[..., -1:, :]], axis=-2)


class Moment(Context):
    """One frame of live audio, given the `memory` that the previous frame left.

    The model asks the same questions in the same order on every frame, so memory is a plain list.
    """

    live = True

    def __init__(self, memory: Iterable[Array] = ()) -> None:
        self._past = iter(memory)
        self.memory: list[Array] = []

    def sum(self, x: Array, seconds: float) -> Array:
        self.memory.append(x + decay(seconds) * next(self._past, 0))
        return self.memory[-1]

    def mean(self, x: Array, seconds: float) -> Array:
        return self.sum(x, seconds) / self.sum(1.0, seconds)

    def floor(self, x: Array, seconds: float) -> Array:
        self.memory.append(np.concatenate([next(self._past, x), x])[-round(seconds * FRAME_RATE) :])
        return self.memory[-1].min(axis=0, keepdims=True)

    def before(self, x: Array) -> Array:
        self.memory.append(x)
        return next(self._past, x)


def _sliding(extreme: np.ufunc, x: np.ndarray, width: int) -> np.ndarray:
    """The extreme of every `width` consecutive rows, in log₂(width) passes."""
    covered = 1
    while step := min(covered, width - covered):
        x, covered = extreme(x[step:], x[:-step]), covered + step
    return x
