"""How far an example of the noise dips and rises in each band. What rises further in a recording is something else."""

from typing import NamedTuple

import numpy as np

from .context import INSTANT, Context, Passage
from .cues import LASTING_FLOOR
from .factors import audible

QUANTILES = (0.02, 0.95)
QUIET_BANDS = 0.25  # the share of them in which a recording's floor is taken to be the noise alone


class NoiseRange(NamedTuple):
    """Smoothed magnitudes, (bands,), at any level."""

    floor: np.ndarray
    ceiling: np.ndarray

    @classmethod
    def of(cls, frames: np.ndarray) -> NoiseRange:
        """From magnitudes of the noise alone, (frames, bands)."""
        smooth = Passage().mean(audible(frames / (frames.max() or 1)), INSTANT, "example")
        return cls(*np.quantile(smooth, QUANTILES, axis=0).astype(np.float32))

    def share_of(self, V: np.ndarray, context: Context) -> np.ndarray:
        """The noise's ceiling over each of the magnitudes V, in as many bands as both have."""
        bands = min(len(self.floor), V.shape[-1])
        smooth = context.mean(audible(V[..., :bands]), INSTANT, "smooth beside example")
        levels = context.floor(smooth, LASTING_FLOOR, "floor beside example") / self.floor[:bands]
        quiet = round(QUIET_BANDS * bands)
        return np.partition(levels, quiet)[..., quiet, None] * self.ceiling[:bands] / smooth
