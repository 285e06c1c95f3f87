"""The spatial model of a recording whose channels do not tell its sounds apart."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from .interface import Places


class Nowhere(Places):
    """One place, which holds everything."""

    kind: ClassVar[str] = "none"

    def describe(self) -> dict[str, Any]:
        return {"directions": None}

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], channels: int) -> Self:
        return cls()
