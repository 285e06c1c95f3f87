"""What the Wiener filters expect of a sound: that a point is like its neighbours, and that an NMF explains it.

Where the channels cannot tell a point's places apart, this does (after Ozerov & Févotte 2010).
Arrays are float32, (frames, places, bins). Importing this module imports numba.
"""

from typing import Any

import numpy as np

from ..compute.jit import kernel
from ..nmf import factorize

RANK = 12
# The weights of the frame before a point, the point, the frame after, and each bin beside it. Sound lingers.
NEIGHBOURS = tuple(map(np.float32, (0.33, 0.37, 0.12, 0.09)))


def low_rank(magnitudes: np.ndarray, iterations: int) -> np.ndarray:
    """Each place's `magnitudes`, as an NMF explains them after so many `iterations`."""
    models = np.empty(magnitudes.shape, np.float32)
    for place in range(magnitudes.shape[1]):
        fit = factorize(magnitudes[:, place], RANK, "kl", solver="bold", max_iter=iterations, tol=0)
        models[:, place] = fit.W @ fit.H
    return models


def pooled(magnitudes: np.ndarray, model: np.ndarray, floor: float) -> np.ndarray:
    """Variances: the mean of the `magnitudes` around each point, times a `model` of them, plus a `floor`."""
    variances = np.empty_like(magnitudes)
    _pool(magnitudes, model, np.float32(floor), variances)
    return variances


@kernel
def _pool(magnitudes: Any, models: Any, floor: Any, variances: Any) -> None:
    frames, places, bins = magnitudes.shape
    earlier, own, later, beside = NEIGHBOURS
    for t in range(frames):
        for place in range(places):
            before = magnitudes[max(t - 1, 0), place]
            now = magnitudes[t, place]
            after = magnitudes[min(t + 1, frames - 1), place]
            model = models[t, place]
            out = variances[t, place]
            for f in range(bins):
                out[f] = earlier * before[f] + own * now[f] + later * after[f]
            for f in range(bins - 1):
                out[f] += beside * now[f + 1]
            for f in range(bins - 1):
                out[f + 1] += beside * now[f]
            for f in range(bins):
                out[f] = out[f] * model[f] + floor
