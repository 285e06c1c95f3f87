"""From a rough share of each point to each place's image.

1. Multichannel NMF: the mixture is a sum of Gaussians, each with a full-rank spatial covariance
   (Duong et al. 2010). After each round of EM the variances are drawn towards their neighbours and
   towards an NMF of themselves.
2. The multichannel Wiener filter.
3. A filter that is constant in time and spans a few frames is fitted to that estimate (after Wang et al. 2021).
   It undoes reverberation that outlasts a window, and has none of a mask's artefacts.
"""

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ..pooling import low_rank, pooled
from . import kernels

ROUNDS = 8
QUICK_ROUNDS = 2
NMF_ITERATIONS = 8
SILENCE = 1e-6  # of a bin's mean power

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
    model = low_rank(np.sqrt(variances), NMF_ITERATIONS)
    variances = _pooled(variances, model)
    for _ in range(QUICK_ROUNDS if quick else ROUNDS):
        variances = _pooled(kernels.expected_variances(vectors, covariances, variances), model)
    parts = kernels.wiener(vectors, covariances, variances)
    if not quick:
        _polish(parts, vectors, variances)
    return parts, variances / variances.sum(axis=1, keepdims=True)


def _pooled(variances: np.ndarray, model: np.ndarray) -> np.ndarray:
    """A geometric mean: half of the `variances` around each point, a quarter its own, and a quarter the `model`'s."""
    magnitudes = np.sqrt(variances)
    return pooled(magnitudes, np.sqrt(magnitudes * model), SILENCE)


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
