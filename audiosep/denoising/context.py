"""What a frame knows of the frames around it: all that differs between recordings and live audio.

Arrays are (..., frames, columns), and times are in seconds. Each question about the past has a `name`,
under which a stream remembers what it needs for the next frame.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from .analysis import FRAME_RATE

# How far the denoiser looks around a frame, in seconds.
INSTANT = 0.05
SYLLABLE = 0.12
PHRASE = 1.2
SENTENCE = 2.4
PARAGRAPH = 4.0

type Memory = Mapping[str, Any]


def decay(seconds: float) -> float:
    """What is left of a weight after one frame."""
    return math.exp(-1 / (seconds * FRAME_RATE))


class Context(ABC):
    live: bool  # whether the future is hidden

    @abstractmethod
    def sum(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        """The sum of all frames, each weighted by exp(−its distance / seconds)."""

    @abstractmethod
    def mean(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        """`sum`, with weights that add up to one."""

    @abstractmethod
    def floor(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        """The highest level that x holds for so long without a dip."""

    @abstractmethod
    def before(self, x: np.ndarray, name: str) -> np.ndarray:
        """The previous frame, or else this one."""

    @abstractmethod
    def after(self, x: np.ndarray) -> np.ndarray:
        """The next frame, or else this one."""

    @abstractmethod
    def recall(self, name: str, default: Any) -> Any:
        """What was remembered just before these frames."""

    @abstractmethod
    def remember(self, name: str, value: Any) -> Any:
        """Keep a value for the frames that follow, and return it."""

    def ratio(self, above: np.ndarray, below: np.ndarray, seconds: float, name: str) -> np.ndarray:
        """One `sum` over another."""
        return self.sum(above, seconds, name + " above") / self.sum(below, seconds, name + " below")


class Passage(Context):
    """Many frames at once, so it remembers nothing. With `live`, each sees what it would as a `Moment`."""

    def __init__(self, live: bool = False) -> None:
        self.live = live

    def sum(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        from .kernels import leaky_sum

        batch = np.ascontiguousarray(x).reshape(-1, *x.shape[-2:])
        return leaky_sum(batch, x.dtype.type(decay(seconds)), future=not self.live).reshape(x.shape)

    def mean(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        return self.ratio(x, np.ones((x.shape[-2], 1), x.dtype), seconds, name)

    def floor(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        levels = x.swapaxes(0, -2)
        width = min(round(seconds * FRAME_RATE), len(levels))
        padding = np.zeros((width - 1, *levels.shape[1:]), levels.dtype)
        if self.live:
            floor = _sliding(np.minimum, np.concatenate([padding + np.inf, levels]), width)
        else:  # a morphological opening, which unlike a minimum follows a step in the noise at once
            lows = _sliding(np.minimum, levels, width)
            floor = _sliding(np.maximum, np.concatenate([padding, lows, padding]), width)
        return floor.swapaxes(0, -2)

    def before(self, x: np.ndarray, name: str) -> np.ndarray:
        return np.concatenate([x[..., :1, :], x[..., :-1, :]], axis=-2)

    def after(self, x: np.ndarray) -> np.ndarray:
        if self.live:
            return x
        return np.concatenate([x[..., 1:, :], x[..., -1:, :]], axis=-2)

    def recall(self, name: str, default: Any) -> Any:
        return default

    def remember(self, name: str, value: Any) -> Any:
        return value


class Moment(Context):
    """One frame of live audio. It only reads the `past`, and leaves its own `memory` for the next frame.

    Questions may come in any order, but each name only once.
    """

    live = True

    def __init__(self, past: Memory) -> None:
        self._past = past
        self.memory: dict[str, Any] = {}

    def sum(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        return self.remember(name, x + decay(seconds) * self.recall(name, 0))

    def mean(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        total, weight = self.recall(name, (0, 0))
        left = decay(seconds)
        total, weight = self.remember(name, (x + left * total, 1 + left * weight))
        return total / weight

    def floor(self, x: np.ndarray, seconds: float, name: str) -> np.ndarray:
        frames = np.concatenate([self.recall(name, x), x], axis=-2)
        recent = self.remember(name, frames[..., -round(seconds * FRAME_RATE) :, :])
        return np.minimum.reduce(recent, axis=-2, keepdims=True)

    def before(self, x: np.ndarray, name: str) -> np.ndarray:
        self.remember(name, x)
        return self.recall(name, x)

    def after(self, x: np.ndarray) -> np.ndarray:
        return x

    def recall(self, name: str, default: Any) -> Any:
        return self._past.get(name, default)

    def remember(self, name: str, value: Any) -> Any:
        if name in self.memory:
            raise ValueError(f"{name!r} names two questions about one frame")
        self.memory[name] = value
        return value


def _sliding(extreme: np.ufunc, x: np.ndarray, width: int) -> np.ndarray:
    """The extreme of every `width` consecutive rows, in log₂(width) passes.

    On a passage this is five times quicker than scipy.ndimage.minimum_filter1d.
    """
    covered = 1
    while covered < width:
        step = min(covered, width - covered)
        x = extreme(x[step:], x[:-step])
        covered += step
    return x
