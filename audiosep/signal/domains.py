"""Whether a loss is fitted to a spectrogram's power or to its magnitude."""

from enum import Enum

import numpy as np


class Domain(Enum):
    POWER = "power"
    MAGNITUDE = "magnitude"

    @classmethod
    def of(cls, loss: str) -> Domain:
        """Itakura-Saito models power (Févotte, Bertin & Durrieu 2009). The other losses suit magnitude."""
        return cls.POWER if loss == "is" else cls.MAGNITUDE

    @property
    def degree(self) -> int:
        """Values in this domain are magnitude ** degree."""
        return 2 if self is Domain.POWER else 1

    def from_power(self, power: np.ndarray) -> np.ndarray:
        return power if self is Domain.POWER else np.sqrt(power)

    def to_power(self, values: np.ndarray) -> np.ndarray:
        return values if self is Domain.POWER else np.square(values)
