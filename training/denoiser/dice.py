"""The one source of chance in the training data."""

from typing import Any

import numpy as np


class Dice(np.random.Generator):
    def __init__(self, seed: int) -> None:
        super().__init__(np.random.PCG64(seed))

    def between(self, low: float, high: float, size: Any = None) -> Any:
        """Uniform on a log scale."""
        return low * (high / low) ** self.random(size)

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def pick(self, odds: dict[str, int]) -> str:
        probabilities = np.array(list(odds.values())) / sum(odds.values())
        return str(self.choice(list(odds), p=probabilities))

    def wander(self, length: int, turns: float) -> np.ndarray:
        """Straight lines between normal values, with about so many turns."""
        knots = self.standard_normal(int(turns) + 2)
        return np.interp(np.linspace(0, turns, length), np.arange(len(knots)), knots).astype(np.float32)
