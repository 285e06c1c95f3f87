"""Live channels share their gains as far as they hear the same sounds, so that a stereo image stays put."""

import numpy as np

from .analysis import BANDS
from .context import PHRASE, SENTENCE, Context
from .factors import audible

# Correlations between two channels' changes of level.
UNRELATED = 0.15
RELATED = 0.35
DOUBT = 10.0 * BANDS  # added to each channel's own sum, so that the first few frames prove nothing


def linked(gains: np.ndarray, V: np.ndarray, context: Context) -> np.ndarray:
    """For gains and magnitudes of (channels, frames, bands). In each cell, the louder channel has more say."""
    if len(V) == 1:
        return gains
    V = audible(V)
    levels = np.log(V[..., :BANDS])
    changes = levels - context.mean(levels, PHRASE, "channel levels")
    products = context.sum(np.einsum("cfb,dfb->cfd", changes, changes), SENTENCE, "channel products")
    norms = np.sqrt(np.einsum("cfc->cf", products) + DOUBT)
    correlations = products / (norms[..., None] * norms.T)
    links = ((correlations - UNRELATED) / (RELATED - UNRELATED)).clip(0, 1)
    links = np.maximum(links, np.eye(len(V))[:, None])
    power = V**2
    return np.einsum("cfd,dfb->cfb", links, power * gains) / np.einsum("cfd,dfb->cfb", links, power)
