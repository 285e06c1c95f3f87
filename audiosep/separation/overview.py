"""What rendering leaves to draw and to report. Its size does not depend on the recording's length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np


@dataclass(eq=False)
class Overview:
    power: np.ndarray  # (sources, bands, columns)
    activations: np.ndarray  # (components, columns): each one's share of the power
    seconds: np.ndarray  # the columns' edges
    source_energies: np.ndarray

    @property
    def shares(self) -> np.ndarray:
        return self.source_energies / (self.source_energies.sum() or 1)

    @property
    def mixture(self) -> np.ndarray:
        """Its power. Masks that add up to one make magnitudes add up."""
        return np.sqrt(self.power).sum(axis=0) ** 2

    @property
    def component_energies(self) -> np.ndarray:
        return self.activations.sum(axis=1, dtype=float)

    def reordered(self, order: Sequence[int]) -> Overview:
        return replace(self, power=self.power[list(order)], source_energies=self.source_energies[list(order)])
