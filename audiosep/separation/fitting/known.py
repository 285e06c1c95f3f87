"""Components around dictionaries: their templates are held, and free ones take what those leave."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...dictionaries.dictionary import SPAN, Dictionary
from ...signal.bands import regrid
from ..bank import Bank, observed
from ..sampling import Sample
from .fitter import Fitter

FLOOR = 1e-3
EXPONENT = 0.55
PREVIEW_FRAMES = 64
FREE_RANK = 12  # for each source that has no dictionary


class KnownFit(NamedTuple):
    bank: Bank
    sizes: list[int]  # how many templates each dictionary has in it; the free ones follow


def fit_known(sample: Sample, dictionaries: Sequence[Dictionary], k: int, rank: int | None, fitter: Fitter) -> KnownFit:
    """`rank` counts the free templates. Dictionaries hold magnitudes, so IS gives way to KL."""
    known = [_templates(dictionary.one_of(len(dictionaries)), sample) for dictionary in dictionaries]
    sizes = [templates.shape[1] for templates in known]
    free_rank = rank or FREE_RANK * (k - len(dictionaries))
    total_rank = sum(sizes) + free_rank

    loss = "kl" if fitter.loss == "is" else fitter.loss
    smoothness = fitter.smoothness * k / total_rank  # a source's many exemplars share one weight
    fitter = replace(fitter, loss=loss, smoothness=smoothness, floor=FLOOR)
    V = observed(sample.power, loss, SPAN)
    if free_rank:
        fitted = V[:, :: sample.stride(k)]
    else:  # with nothing to learn, a few frames are enough to show how the fit converges
        first = max(V.shape[1] - PREVIEW_FRAMES, 0) // 2
        fitted = V[:, first : first + PREVIEW_FRAMES]
    fit = fitter.fit(fitted, total_rank, W=np.hstack(known), fixed=True)
    return KnownFit(fitter.bank(fit.W, V, span=SPAN, stages=(("dictionaries", fit.history),)), sizes)


def _templates(dictionary: Dictionary, sample: Sample) -> np.ndarray:
    """A dictionary on this recording's bands and frames, (span × bands, rank)."""
    dictionary_frame_rate = dictionary.sr / dictionary.hop_length
    offsets = (np.arange(SPAN) - SPAN // 2) * dictionary_frame_rate / sample.frame_rate
    middle = dictionary.patches.shape[1] // 2
    patches = dictionary.patches.take(middle + offsets.round().astype(int), axis=1, mode="clip")
    W = regrid(patches, dictionary.sr / dictionary.n_fft, sample.bands.edges_hz).reshape(dictionary.rank, -1).T
    W = W + np.float32(1e-6 * (W.mean() or 1))
    return W / W.sum(axis=0)
