"""The compiled passes over a spectrogram. All arrays are float32, and their bins are padded to `BIN_MULTIPLE`.

    vectors       (frames, 2·size, bins)      complex, as in hermitian.py
    covariances   (places, size², bins)       packed, as in hermitian.py
    variances     (frames, places, bins)      and so are priors and posteriors

The compiled functions take `axes`, a tuple of `size` zeros. Its length is part of its type, so the
compiler unrolls the loops over a matrix.
"""

import math
from typing import Any

import numpy as np

from ...compute.jit import aligned, helper, kernel
from ...compute.lanes import BYTES, at_least, load, sqrt, store
from . import hermitian
from .hermitian import load_complex, store_complex

BIN_MULTIPLE = 64  # the widest vector of any processor
WIDTH = BYTES // 4
TINY = 1e-12
QUIET = 0.1  # of a bin's mean power: weaker points teach less about a place
LOADING = 1e-5  # on the diagonal of a mixture's covariance, which keeps it invertible in single precision
LEAST_RATIO = 1e-3  # of a new variance to the old one
FRAMES_AT_ONCE = 8  # whose lanes stay in the first-level cache


def padded_bins(bins: int) -> int:
    """How many columns hold so many `bins`."""
    return bins + -bins % BIN_MULTIPLE


def size_of(covariances: np.ndarray) -> int:
    """The rows of each of the matrices in `covariances`."""
    return math.isqrt(covariances.shape[1])


def invert(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The inverses of `covariances`, and their determinants (places, bins)."""
    size = size_of(covariances)
    inverses = np.empty_like(covariances)
    determinants = np.empty_like(covariances[:, 0])
    _invert(covariances, inverses, determinants, _scratch(size**2), _scratch(2 * size), (0,) * size)
    return inverses, determinants


def classify(vectors: np.ndarray, precisions: np.ndarray, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One round of EM for a mixture of complex angular central Gaussians (Ito et al. 2016).

    `precisions` must have a determinant of one, and `priors` need not sum to one. Returns the posteriors
    of `vectors`, and each place's weighted scatter matrix: its next covariance, but for scale.
    """
    size = size_of(precisions)
    posteriors = np.empty(priors.shape, np.float32)
    scatters = np.zeros_like(precisions)
    scratch = _scratch(size**2), _scratch(len(precisions))
    _classify(vectors, precisions, priors, posteriors, scatters, *scratch, (0,) * size)
    return posteriors, scatters


def expected_variances(vectors: np.ndarray, covariances: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The next `variances` by EM, where `vectors` are sums of Gaussians with `covariances` (Duong et al. 2010)."""
    size = size_of(covariances)
    updated = np.empty_like(variances)
    _expected_variances(vectors, covariances, variances, updated, _scratch(size**2), _scratch(2 * size), (0,) * size)
    return updated


def wiener(vectors: np.ndarray, covariances: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The multichannel Wiener filter: each place's part of `vectors`, as (frames, places, 2·size, bins).

    A place's covariance at a point is its `variances` times its `covariances`.
    """
    size = size_of(covariances)
    parts = np.empty((len(vectors), len(covariances), *vectors.shape[1:]), np.float32)
    _wiener(vectors, covariances, variances, parts, _scratch(size**2), _scratch(2 * size), (0,) * size)
    return parts


def correlate(left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Σ `weights` · `left` `right`ᴴ over the frames of two sets of vectors, as complex (bins, rows, columns)."""
    sums = np.zeros((left.shape[1] // 2, *right.shape[1:]), np.float32)
    _correlate(left, right, weights, sums)
    return to_complex(sums).transpose(2, 0, 1)


def transform(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Complex `matrices` (bins, rows, columns) times the `vectors` of every frame."""
    products = np.empty((len(vectors), 2 * matrices.shape[1], vectors.shape[2]), np.float32)
    _transform(to_vectors(matrices.transpose(1, 2, 0)), vectors, products)
    return products


def to_vectors(values: np.ndarray) -> np.ndarray:
    """Complex `values` (frames, size, bins) as vectors, with zeros for the padding."""
    frames, size, bins = values.shape
    vectors = np.empty((frames, 2 * size, padded_bins(bins)), np.float32)
    vectors[:, 0::2, :bins] = values.real
    vectors[:, 1::2, :bins] = values.imag
    vectors[:, :, bins:] = 0
    return vectors


def to_complex(vectors: np.ndarray) -> np.ndarray:
    """`vectors` as complex (frames, size, bins)."""
    values = np.empty(vectors[:, 0::2].shape, np.complex64)
    values.real = vectors[:, 0::2]
    values.imag = vectors[:, 1::2]
    return values


def mean_power(vectors: np.ndarray) -> np.ndarray:
    """(frames, bins): the mean squared magnitude of the entries of `vectors`."""
    return np.einsum("trf,trf->tf", vectors, vectors) / (vectors.shape[1] // 2)


def _scratch(rows: int) -> np.ndarray:
    return aligned((rows,), np.float32)


@kernel
def _invert(matrices: Any, inverses: Any, determinants: Any, work: Any, pivots: Any, axes: Any) -> None:
    size = len(axes)
    for place in range(len(matrices)):
        for f in range(0, matrices.shape[2], WIDTH):
            for row in range(size * size):
                store(work, row, 0, load(matrices[place], row, f))
            store(determinants, place, f, hermitian.sweep(work, pivots, size))
            for row in range(size * size):
                store(inverses[place], row, f, 0 - load(work, row, 0))


@kernel
def _classify(
    vectors: Any, precisions: Any, priors: Any, posteriors: Any, scatters: Any, outer: Any, fits: Any, axes: Any
) -> None:
    size = len(axes)
    for t in range(len(vectors)):
        vector = vectors[t]
        prior = priors[t]
        posterior = posteriors[t]
        for f in range(0, vectors.shape[2], WIDTH):
            hermitian.set_diagonal(outer, TINY, size)
            hermitian.add_outer(outer, vector, f, 1.0, size)
            power = hermitian.trace(outer, size)
            total = power * 0
            for place in range(len(precisions)):
                fit = power / hermitian.trace_of_product(precisions[place], f, outer, size)
                odds = load(prior, place, f)
                for _ in range(size):
                    odds = odds * fit
                store(fits, place, 0, fit)
                store(posterior, place, f, odds)
                total = total + odds
            scale = 1 / total
            weight = 1 / sqrt(power * (power + QUIET * size))
            for place in range(len(precisions)):
                share = load(posterior, place, f) * scale
                store(posterior, place, f, share)
                hermitian.add_scaled(scatters[place], f, outer, 0, share * weight * load(fits, place, 0), size)


@helper
def _solve(vector: Any, covariances: Any, variance: Any, f: int, work: Any, solution: Any, size: int) -> Any:
    """With Σ the mixture's covariance over its total variance, set work = −Σ⁻¹ and solution = Σ⁻¹ · vector.

    Returns the reciprocal of that total.
    """
    total = load(variance, 0, f)
    for place in range(1, len(covariances)):
        total = total + load(variance, place, f)
    scale = 1 / total
    hermitian.set_diagonal(work, LOADING, size)
    for place in range(len(covariances)):
        hermitian.add_scaled(work, 0, covariances[place], f, load(variance, place, f) * scale, size)
    hermitian.sweep(work, solution, size)
    for i in range(size):
        real, imag = hermitian.row_times(work, i, 0, vector, f, size)
        store_complex(solution, i, 0, 0 - real, 0 - imag)
    return scale


@kernel
def _expected_variances(
    vectors: Any, covariances: Any, variances: Any, updated: Any, gradient: Any, solution: Any, axes: Any
) -> None:
    size = len(axes)
    for t in range(len(vectors)):
        vector = vectors[t]
        variance = variances[t]
        new_variance = updated[t]
        for f in range(0, vectors.shape[2], WIDTH):
            scale = _solve(vector, covariances, variance, f, gradient, solution, size)
            hermitian.add_outer(gradient, solution, 0, scale, size)  # of the log-likelihood, with respect to Σ
            for place in range(len(covariances)):
                share = load(variance, place, f) * scale
                slope = hermitian.trace_of_product(covariances[place], f, gradient, size)
                ratio = at_least(1 + share * slope * (1 / size), LEAST_RATIO)
                store(new_variance, place, f, load(variance, place, f) * ratio)


@kernel
def _wiener(vectors: Any, covariances: Any, variances: Any, parts: Any, work: Any, solution: Any, axes: Any) -> None:
    size = len(axes)
    for t in range(len(vectors)):
        vector = vectors[t]
        variance = variances[t]
        for f in range(0, vectors.shape[2], WIDTH):
            scale = _solve(vector, covariances, variance, f, work, solution, size)
            for place in range(len(covariances)):
                share = load(variance, place, f) * scale
                for i in range(size):
                    real, imag = hermitian.row_times(covariances[place], i, f, solution, 0, size)
                    store_complex(parts[t, place], i, f, share * real, share * imag)


@kernel
def _correlate(left: Any, right: Any, weights: Any, sums: Any) -> None:
    for f in range(0, left.shape[2], WIDTH):
        for first in range(0, len(left), FRAMES_AT_ONCE):
            for i in range(left.shape[1] // 2):
                for j in range(right.shape[1] // 2):
                    total_real, total_imag = load_complex(sums[i], j, f)
                    for t in range(first, min(first + FRAMES_AT_ONCE, len(left))):
                        left_real, left_imag = load_complex(left[t], i, f)
                        right_real, right_imag = load_complex(right[t], j, f)
                        weight = load(weights, t, f)
                        total_real = total_real + weight * (left_real * right_real + left_imag * right_imag)
                        total_imag = total_imag + weight * (left_imag * right_real - left_real * right_imag)
                    store_complex(sums[i], j, f, total_real, total_imag)


@kernel
def _transform(matrices: Any, vectors: Any, products: Any) -> None:
    for f in range(0, vectors.shape[2], WIDTH):
        for t in range(len(vectors)):
            vector = vectors[t]
            for i in range(len(matrices)):
                total_real = total_imag = load(vector, 0, f) * 0
                for j in range(vectors.shape[1] // 2):
                    entry_real, entry_imag = load_complex(matrices[i], j, f)
                    real, imag = load_complex(vector, j, f)
                    total_real = total_real + entry_real * real - entry_imag * imag
                    total_imag = total_imag + entry_real * imag + entry_imag * real
                store_complex(products[t], i, f, total_real, total_imag)
