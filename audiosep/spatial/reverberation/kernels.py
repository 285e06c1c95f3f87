"""The compiled loops of the prediction, over one bin's frames. Importing this module imports numba.

Spectra are (bins, channels, real and imaginary, frames), and begin with the frames that only the past reaches.
"""

import numpy as np

from ...compute.jit import helper, kernel


@kernel
def shifted_covariances(spectra: np.ndarray, weights: np.ndarray, products: np.ndarray, out: np.ndarray) -> None:
    """Fill out[f, s, c, z, d] with the sum over t of weights[f, t] · x[c, t + s] · conj x[d, t + z].

    Entries with the same lag z − s share their `products`, (2, frames). That halves the work of a matrix product.
    """
    bins, taps, channels, shifts, _ = out.shape
    for f in range(bins):
        for lag in range(shifts):
            for c in range(channels):
                for d in range(c if lag == 0 else 0, channels):
                    _multiply_by_conjugate(spectra[f, c], spectra[f, d], lag, products)
                    for s in range(taps):
                        z = s + lag
                        if z < taps or z == shifts - 1:  # those between are neither past nor present
                            out[f, s, c, z, d] = _weighted_sum(weights[f], products[0, s:], products[1, s:])
                        if z < taps:
                            out[f, z, d, s, c] = out[f, s, c, z, d].conjugate()


@helper
def _multiply_by_conjugate(x: np.ndarray, y: np.ndarray, lag: int, out: np.ndarray) -> None:
    """out[t] = x[t] · conj y[t + lag]"""
    real = y[0, lag:]
    imag = y[1, lag:]
    for t in range(len(real)):
        out[0, t] = x[0, t] * real[t] + x[1, t] * imag[t]
        out[1, t] = x[1, t] * real[t] - x[0, t] * imag[t]


@helper
def _weighted_sum(weights: np.ndarray, real: np.ndarray, imag: np.ndarray) -> complex:
    real_sum = imag_sum = np.float32(0)
    for t in range(len(weights)):
        real_sum += weights[t] * real[t]
        imag_sum += weights[t] * imag[t]
    return complex(real_sum, imag_sum)


@kernel
def convolve(spectra: np.ndarray, filters: np.ndarray, out: np.ndarray) -> None:
    """Add the sum over s and c of filters[f, s, c, d] · x[c, t + s] to out[f, d, :, t]."""
    bins, taps, channels, _ = filters.shape
    for f in range(bins):
        for s in range(taps):
            for c in range(channels):
                real = spectra[f, c, 0, s:]
                imag = spectra[f, c, 1, s:]
                for d in range(channels):
                    tap = filters[f, s, c, d]
                    for t in range(out.shape[3]):
                        out[f, d, 0, t] += tap.real * real[t] - tap.imag * imag[t]
                        out[f, d, 1, t] += tap.real * imag[t] + tap.imag * real[t]
