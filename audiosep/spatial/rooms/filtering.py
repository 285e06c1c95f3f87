"""From a rough share of each point to each place's image.

1. Multichannel NMF: the mixture is a sum of Gaussians, each with a full-rank spatial covariance
   (Duong et al. 2010). After each round of EM the variances are drawn towards their neighbours and
   towards an NMF of themselves (after Ozerov & Févotte 2010).
2. The multichannel Wiener filter.
3. A filter that is constant in time and spans a few frames is fitted to that estimate (after Wang et al. 2021).
   It undoes reverberation that outlasts a window, and has none of a mask's artefacts.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...compute.jit import kernel
from ...nmf import factorize
from . import kernels

ROUNDS = 8
QUICK_ROUNDS = 2
RANK = 12
NMF_ITERATIONS = 8
SILENCE = np.float32(1e-6)  # of a bin's mean power
# The weights of the frame before a point, the point, the frame after, and each bin beside it. Sound lingers.
NEIGHBOURS = tuple(map(np.float32, (0.33, 0.37, 0.12, 0.09)))

RIDGE = 1e-4
LEAST_ERROR = 1e-3  # that the Wiener filter is expected to make, relative to a point's power
# How much the constant filter's misfit counts against it. It cannot part more places than there are microphones.
DISTRUST = 0.3
DISTRUST_IF_CROWDED = 5


def split(
    vectors: np.ndarray, covariances: np.ndarray, posteriors: np.ndarray, quick: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each place's part of `vectors`, as (frames, places, 2·axes, bins), and its share of each point's power.

    The places have `covariances`, and `posteriors` are where their shares start.
    A `quick` split has fewer rounds, and no constant filter.
    """
    variances = posteriors * kernels.mean_power(vectors)[:, None] + SILENCE
    low_rank = _low_rank(np.sqrt(variances))
    variances = pooled(variances, low_rank)
    for _ in range(QUICK_ROUNDS if quick else ROUNDS):
        variances = pooled(kernels.expected_variances(vectors, covariances, variances), low_rank)
    parts = kernels.wiener(vectors, covariances, variances)
    if not quick:
        _polish(parts, vectors, variances)
    return parts, variances / variances.sum(axis=1, keepdims=True)


def _low_rank(magnitudes: np.ndarray) -> np.ndarray:
    """Each place's part of `magnitudes` (frames, places, bins), as an NMF explains it."""
    models = np.empty_like(magnitudes)
    for place in range(magnitudes.shape[1]):
        fit = factorize(magnitudes[:, place], RANK, "kl", max_iter=NMF_ITERATIONS, tol=0)
        models[:, place] = fit.W @ fit.H
    return models


def pooled(variances: np.ndarray, low_rank: np.ndarray) -> np.ndarray:
    """A geometric mean: half of the `variances` around each point, a quarter its own, and a quarter the NMF's.

    The NMF, `low_rank`, is of their square roots.
    """
    result = np.empty_like(variances)
    _pool(np.sqrt(variances), low_rank, result)
    return result


@kernel
def _pool(magnitudes: Any, low_rank: Any, result: Any) -> None:
    frames, places, bins = magnitudes.shape
    earlier, own, later, beside = NEIGHBOURS
    for t in range(frames):
        for place in range(places):
            before = magnitudes[max(t - 1, 0), place]
            now = magnitudes[t, place]
            after = magnitudes[min(t + 1, frames - 1), place]
            model = low_rank[t, place]
            out = result[t, place]
            for f in range(bins):
                out[f] = earlier * before[f] + own * now[f] + later * after[f]
            for f in range(bins - 1):
                out[f] += beside * now[f + 1]
            for f in range(bins - 1):
                out[f + 1] += beside * now[f]
            for f in range(bins):
                out[f] = out[f] * np.sqrt(now[f] * model[f]) + SILENCE


def _polish(parts: np.ndarray, vectors: np.ndarray, variances: np.ndarray) -> None:
    """Move `parts` towards a constant filter of `vectors`, as far as that filter is likely to be the better."""
    frames, places, rows, bins = parts.shape
    estimates = parts.reshape(frames, places * rows, bins)
    total = variances.sum(axis=1)
    wiener_error = total - np.einsum("tpf,tpf->tf", variances, variances) / total
    wiener_error += LEAST_ERROR * (total + kernels.QUIET)

    # Least squares, in which the points count most where the Wiener filter is surest.
    weights = 1 / wiener_error
    taps = _with_neighbouring_frames(vectors)
    gram = kernels.correlate(taps, taps, weights)
    diagonal = np.einsum("fii->fi", gram)
    diagonal += RIDGE * diagonal.mean(axis=1, keepdims=True) + SILENCE
    filters = np.linalg.solve(gram, kernels.correlate(taps, estimates, weights)).conj().swapaxes(1, 2)
    change = kernels.transform(filters, taps)
    change -= estimates

    misfit = places * np.sum(weights * kernels.mean_power(change), axis=0) / np.sum(weights * total, axis=0)
    distrust = DISTRUST if places <= rows // 2 else DISTRUST_IF_CROWDED
    change *= (wiener_error / (wiener_error + distrust * misfit * total))[:, None]
    estimates += change


def _with_neighbouring_frames(vectors: np.ndarray) -> np.ndarray:
    """Each frame's vector, between those of the frames before and after it."""
    frames, rows, bins = vectors.shape
    reach = 2 if rows <= 4 else 1  # more microphones leave fewer frames to fit each coefficient to
    padded = np.pad(vectors, ((reach, reach), (0, 0), (0, 0)))
    return as_strided(padded, (frames, (2 * reach + 1) * rows, bins), padded.strides)
