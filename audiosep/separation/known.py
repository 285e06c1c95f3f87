"""Learning a layer around dictionaries, with whatever they leave unexplained as further groups."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..dictionaries.dictionary import MAX_RANK, SPAN, Dictionary
from ..signal.bands import regrid
from .bank import Bank, fit, mean_level, observed
from .grouping import group
from .layer import Layer
from .sampling import Sample
from .settings import Settings

RESOLUTION = 170  # of the bands; known sounds repay finer ones than blind separation
FLOOR = 1e-3
EXPONENT = 0.55
GLIMPSE = 64  # frames
FREE_RANK = 12  # for each source that has no dictionary


def learn_known(sample: Sample, dictionaries: Sequence[Dictionary], k: int, settings: Settings) -> Layer:
    """Dictionaries hold magnitudes, so the loss is KL unless Frobenius was asked for."""
    loss, unknown = "frobenius" if settings.loss == "frobenius" else "kl", k - len(dictionaries)
    V = observed(sample.power, loss, SPAN)
    # Any first part of a dictionary is a fair draw too.
    known = [_templates(dictionary, sample)[:, : MAX_RANK // len(dictionaries)] for dictionary in dictionaries]
    free_rank = settings.rank or FREE_RANK * unknown
    sizes = [templates.shape[1] for templates in known] + [free_rank]
    rank = sum(sizes)
    smoothness = settings.smoothness * k / rank  # a source's many exemplars share one weight
    # With nothing to learn, a few frames are enough to show how the fit converges.
    shown = V[:, :: sample.stride(k)] if unknown else V[:, max(V.shape[1] - GLIMPSE, 0) // 2 :][:, :GLIMPSE]
    result = fit(shown, rank, settings, loss=loss, W=np.hstack(known), fixed=True, floor=FLOOR, smoothness=smoothness)
    stages = (("dictionaries", result.history),)
    bank = Bank(result.W, loss, mean_level(V), FLOOR, smoothness, settings.sparsity, SPAN, stages)
    membership = np.repeat(np.eye(k, len(sizes), dtype=np.float32), sizes, axis=1)
    if unknown > 1:
        groups = np.eye(unknown) if free_rank == unknown else _group_free(sample, bank, free_rank, unknown, settings)
        membership[-unknown:, -free_rank:] = groups
    return Layer((bank,), (membership,), EXPONENT)


def _group_free(sample: Sample, bank: Bank, count: int, k: int, settings: Settings) -> np.ndarray:
    """Memberships for the bank's last `count` components, from their share of the sample."""
    activations = bank.activations(sample.power)
    W, H = bank.spectra[:, -count:], activations[-count:]
    rest = replace(sample, power=sample.power * (W @ H / (bank.spectra @ activations)) ** 2)
    return group(rest, W**2, H**2, k, np.random.default_rng(settings.seed))


def _templates(dictionary: Dictionary, sample: Sample) -> np.ndarray:
    """A dictionary on this recording's bands and frames, (span × bands, rank)."""
    hops = (np.arange(SPAN) - SPAN // 2) * dictionary.sr / dictionary.hop_length / sample.frame_rate
    patches = dictionary.patches.take(hops.round().astype(int) + dictionary.patches.shape[1] // 2, axis=1, mode="clip")
    W = regrid(patches, dictionary.sr / dictionary.n_fft, sample.bands.edges_hz).reshape(dictionary.rank, -1).T
    W = W + np.float32(1e-6 * (W.mean() or 1))
    return W / W.sum(axis=0)
