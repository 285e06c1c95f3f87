"""Sorting the points of a spectrogram into places, one bin at a time.

Each bin has its own mixture of complex angular central Gaussians (Ito et al. 2016). The bins are tied
together by their priors: a place that is active in the bins around a point is likely at the point too.
"""

from collections.abc import Sequence

import numpy as np

from . import kernels
from .alignment import align

SCHEDULE = ((9, 2), (5, 10))  # rounds of EM with the bins free, and then tied
JUDGED_HZ = (80, 4300)
HINTED_ROUNDS = 5
DOUBT = 0.1  # in a mask
RECOGNITION_ROUNDS = 6
ROUNDS_BEFORE_ADAPTING = 2
INERTIA = 10  # frames' worth of evidence that a learned covariance counts for
# On the diagonal of each covariance. One of more than two rows would otherwise fit the accidents of a few frames.
PAIR_LOADING = 1e-3
ARRAY_LOADING = 0.04
LEAST_PRIOR = 1e-4
BANDS = 24
REACH = 0.4  # of a neighbourhood, in natural logarithms of frequency
KNEE_HZ = 100  # below it, neighbourhoods stop narrowing


class Neighbourhoods:
    """Smooths values over about an octave. There are `bins` bins, each `bin_hz` wide, before the padding."""

    def __init__(self, bins: int, bin_hz: float) -> None:
        self.bin_hz = bin_hz
        pitches = np.log(np.arange(kernels.padded_bins(bins)) * bin_hz + KNEE_HZ)
        centres = np.linspace(pitches[0], pitches[bins - 1], BANDS)
        nearness = np.exp(-(((pitches[:, None] - centres) / REACH) ** 2)) + 1e-9
        self._spread = (nearness.T / nearness.sum(axis=1)).astype(np.float32)
        nearness[bins:] = 0
        self._pool = (nearness / nearness.sum(axis=0)).astype(np.float32)

    def priors(self, posteriors: np.ndarray) -> np.ndarray:
        """The mean of `posteriors` (frames, places, bins) around each point."""
        pooled = posteriors.reshape(-1, posteriors.shape[2]) @ self._pool + LEAST_PRIOR
        return (pooled @ self._spread).reshape(posteriors.shape)


def best_covariances(vectors: np.ndarray, starts: Sequence[np.ndarray], neighbourhoods: Neighbourhoods) -> np.ndarray:
    """Of those that are learned from each of the `starts`, the ones that leave least doubt of each point's place."""
    learned = [learn_covariances(vectors, activity, neighbourhoods) for activity in starts]
    if len(learned) == 1:
        return learned[0]
    judged = slice(*(round(hz / neighbourhoods.bin_hz) for hz in JUDGED_HZ))
    power = kernels.mean_power(vectors[..., judged])
    weights = np.sqrt(power / (power + kernels.QUIET))

    def certainty(covariances: np.ndarray) -> float:
        posteriors, _ = recognise(vectors, covariances, neighbourhoods)
        return float(np.sum(posteriors[..., judged] ** 2 * weights[:, None], dtype=float))

    return max(learned, key=certainty)


def learn_covariances(vectors: np.ndarray, activity: np.ndarray, neighbourhoods: Neighbourhoods) -> np.ndarray:
    """Each place's covariances in `vectors`, starting from its share of each frame, `activity` (frames, places)."""
    priors = np.repeat(activity[:, :, None], vectors.shape[2], axis=2)
    for free_rounds, tied_rounds in SCHEDULE:
        covariances = _start(vectors, priors)
        # Bins that are tied too early confirm each other's mistakes, so each first settles on its own.
        priors[:] = 1
        for _ in range(free_rounds):
            posteriors, covariances = _round(vectors, covariances, priors)
        order = align(posteriors, neighbourhoods.bin_hz).T
        posteriors = np.take_along_axis(posteriors, order[None], axis=1)
        covariances = np.ascontiguousarray(np.take_along_axis(covariances, order[:, None], axis=0))
        for _ in range(tied_rounds):
            posteriors, covariances = _round(vectors, covariances, neighbourhoods.priors(posteriors))
        priors = neighbourhoods.priors(posteriors**3)  # a fresh start, for bins that had gone astray
    return covariances


def follow_masks(vectors: np.ndarray, masks: np.ndarray, rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """The posteriors of `vectors` and the covariances, after so many `rounds` with rough `masks` as the priors.

    This is guided source separation (Boeddeker et al. 2018), with a guide for every point.
    """
    priors = (1 - DOUBT) * masks + DOUBT * masks.mean(axis=(0, 2), keepdims=True) + LEAST_PRIOR
    covariances = _start(vectors, priors)
    for _ in range(rounds):
        posteriors, covariances = _round(vectors, covariances, priors)
    return posteriors, covariances


def tie_bins(
    vectors: np.ndarray,
    posteriors: np.ndarray,
    covariances: np.ndarray,
    masks: np.ndarray,
    neighbourhoods: Neighbourhoods,
) -> tuple[np.ndarray, np.ndarray]:
    """Go on from `follow_masks`, with the `masks` only as hints and the nearby bins as the priors.

    That silences a talker between their turns. It would blur the partials of instruments that play together.
    """
    for _ in range(HINTED_ROUNDS):
        posteriors, covariances = _round(vectors, covariances, (masks + DOUBT) * neighbourhoods.priors(posteriors))
    return posteriors, covariances


def recognise(
    vectors: np.ndarray, covariances: np.ndarray, neighbourhoods: Neighbourhoods
) -> tuple[np.ndarray, np.ndarray]:
    """The posteriors of `vectors` for places with known `covariances`, and those adapted to the vectors.

    People lean and turn as they talk. A place that is silent keeps the covariances that it had.
    """
    adapted = covariances
    priors = np.ones((len(vectors), len(covariances), vectors.shape[2]), np.float32)
    for index in range(RECOGNITION_ROUNDS):
        posteriors, scatters = kernels.classify(vectors, _precisions(adapted), priors)
        priors = neighbourhoods.priors(posteriors)
        if index >= ROUNDS_BEFORE_ADAPTING:
            adapted = _normalised(scatters + INERTIA * covariances)
    return posteriors, adapted


def _start(vectors: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Covariances from `priors` alone."""
    size = vectors.shape[1] // 2
    covariances = np.zeros((priors.shape[1], size**2, vectors.shape[2]), np.float32)
    covariances[:, :: size + 1] = 1
    for _ in range(2):
        _, covariances = _round(vectors, covariances, priors)
    return covariances


def _round(vectors: np.ndarray, covariances: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    posteriors, scatters = kernels.classify(vectors, _precisions(covariances), priors)
    return posteriors, _normalised(scatters)


def _precisions(covariances: np.ndarray) -> np.ndarray:
    inverses, determinants = kernels.invert(covariances)
    return inverses * determinants[:, None] ** (1 / kernels.size_of(covariances))


def _normalised(scatters: np.ndarray) -> np.ndarray:
    """Scaled to a mean diagonal of one, and safe to invert."""
    size = kernels.size_of(scatters)
    diagonal = np.s_[:, :: size + 1]
    covariances = scatters / (scatters[diagonal].mean(axis=1, keepdims=True) + np.finfo(np.float32).tiny)
    covariances[diagonal] += PAIR_LOADING if size == 2 else ARRAY_LOADING
    return covariances
