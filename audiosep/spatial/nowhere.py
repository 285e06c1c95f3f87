"""The spatial model of a recording whose channels do not tell its sounds apart."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np

from ..signal.blocks import Block
from ..signal.stft import Framing
from .interface import Evidence


class Nowhere:
    """One place, which holds everything."""

    kind: ClassVar[str] = "none"
    margin: ClassVar[int] = 0

    @classmethod
    def fit(cls, evidence: Evidence) -> Self:
        return cls()

    def __len__(self) -> int:
        return 1

    def images(self, block: Block) -> np.ndarray:
        return block.spectra()[None]

    def nearness(self, framing: Framing) -> np.ndarray:
        return np.ones((1, 1))

    def label(self, place: int) -> str:
        return ""

    def describe(self) -> dict[str, Any]:
        return {"directions": None}

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], channels: int) -> Self:
        return cls()
