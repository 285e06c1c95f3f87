"""A passage's components, fitted and judged with no regard to marks, and when each of them is heard."""

from dataclasses import dataclass

import numpy as np

from ..drafting import Draft
from ..fitting import blind, known
from ..grouping import Components, Judgement, judge
from ..learner import USUAL_SOURCES, mean_level
from ..request import Request
from ..rows import TINY
from ..sampling import Sample
from ..settings import Settings


class Magnitudes:
    """How strong each component is in each frame of its sample, (components, frames)."""

    def __init__(self, components: Components) -> None:
        self.frames = components.sample.frames
        self.bands = len(components.W)
        self._W = components.W
        self._H = components.H
        modelled = components.W @ components.H
        self._corrections = components.sample.power / (modelled + TINY * modelled.mean() + 1e-30)
        self.whole = self._magnitudes(self._corrections)

    def within(self, is_counted: np.ndarray) -> np.ndarray:
        """Counting only some points, (bands, frames) or (bands, 1)."""
        if (is_counted == is_counted[0]).all():
            return self.whole * is_counted[0]
        return self._magnitudes(np.where(is_counted, self._corrections, 0))

    def _magnitudes(self, corrections: np.ndarray) -> np.ndarray:
        return np.sqrt(self._H * (self._W.T @ corrections))


@dataclass(frozen=True, eq=False)
class Hearing:
    """Templates that were held to the marks would take whatever else sounds with them, so these are free."""

    draft: Draft
    judgement: Judgement
    magnitudes: Magnitudes

    @classmethod
    def blind(cls, passage: range, sample: Sample, sources: int, settings: Settings) -> Hearing:
        banks = blind.fit_many(sample, max(sources, USUAL_SOURCES), settings.rank, settings.fitter)
        components = Components.pooled(sample, banks)
        judgement = judge(components, None)
        return cls(Draft(passage, banks, mean_level(sample), judgement), judgement, Magnitudes(components))

    @classmethod
    def around_dictionaries(cls, passage: range, sample: Sample, sources: int, request: Request) -> Hearing:
        settings = request.settings
        dictionaries = list(request.dictionaries.values())
        bank, sizes = known.fit_known(sample, dictionaries, sources, settings.rank, settings.fitter)
        components = Components.last_of(sample, bank, bank.rank - sum(sizes))
        judgement = judge(components, None)
        draft = Draft(passage, (bank,), mean_level(sample), judgement, sizes, known.EXPONENT)
        return cls(draft, judgement, Magnitudes(components))

    def covers(self, frames: np.ndarray) -> bool:
        return bool(np.isin(frames, self.magnitudes.frames).all())
