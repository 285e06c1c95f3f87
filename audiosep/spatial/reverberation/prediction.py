"""Weighted prediction error, or WPE (Nakatani et al. 2010).

In each bin, late reverberation is what a constant filter can predict from earlier frames of all the channels.
Spectra are (bins, channels, frames).
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...compute.threads import even_spans, parallel_map

TAPS = {1: 44, 2: 28, 3: 20, 4: 16}  # frames of each channel, by the number of channels
FRAMES_PER_TAP = 12  # with fewer, the filter would predict the voice itself
# In frames. Several microphones cancel all that comes later, and one only some, so it starts sooner.
DELAY = 5
MONO_DELAY = 4
# On each variance, relative to the bin's level. One microphone cannot silence the pauses, so they count for less.
FLOOR = 0.01
MONO_FLOOR = 0.06
RIDGE = 2e-5
SILENCE = 1e-12  # of the mean power
LEVEL_FRAMES = 333  # over which a level is measured
TASKS = 16


def power_of(spectra: np.ndarray) -> np.ndarray:
    """(bins, frames): the mean over the channels."""
    return np.mean(np.abs(spectra) ** 2, axis=1)


def moving_mean(values: np.ndarray) -> np.ndarray:
    """Over the few seconds around each frame of `values` (..., frames)."""
    from scipy.ndimage import uniform_filter1d

    return uniform_filter1d(values, LEVEL_FRAMES)


def late_reverberation(spectra: np.ndarray, dry_power: np.ndarray) -> np.ndarray:
    """That in `spectra`, whose mean power is about one. `dry_power` is a guess at the power without it."""
    bins, channels, frames = spectra.shape
    taps = min(TAPS[channels], frames // (FRAMES_PER_TAP * channels))
    delay = MONO_DELAY if channels == 1 else DELAY
    floor = MONO_FLOOR if channels == 1 else FLOOR
    late = np.zeros_like(spectra)

    def predict_span(span: tuple[int, int]) -> None:
        part = slice(*span)
        variances = dry_power[part] + floor * np.abs(moving_mean(dry_power[part])) + SILENCE
        late[part] = predict(spectra[part], variances, taps, delay)

    if taps:
        parallel_map(predict_span, even_spans(bins, TASKS))
    return late


def predict(spectra: np.ndarray, variances: np.ndarray, taps: int, delay: int) -> np.ndarray:
    """The least-squares prediction of each frame from `taps` frames that end `delay` before it.

    Errors are divided by `variances` (bins, frames). Real and imaginary parts are kept in rows of their own,
    because BLAS then sees a symmetric product, which is half the work.
    """
    bins, channels, frames = spectra.shape
    past = taps * channels
    size = past + channels
    padded = np.zeros((bins, 2, channels, frames + delay + taps - 1), np.float32)
    padded[:, 0, :, -frames:] = spectra.real
    padded[:, 1, :, -frames:] = spectra.imag
    shifted = sliding_window_view(padded, frames, axis=-1).swapaxes(2, 3)  # (bins, 2, shifts, channels, frames)
    deviations = np.sqrt(variances)

    weighted = np.empty((2, taps + 1, channels, frames), np.float32)  # the past, and then the present
    rows = weighted.reshape(2 * size, frames)
    filters = np.zeros((2, channels, 2, size), np.float32)
    prediction = np.empty_like(spectra)
    for f in range(bins):
        weights = 1 / deviations[f]
        np.multiply(shifted[f, :, :taps], weights, out=weighted[:, :taps])
        np.multiply(shifted[f, :, -1], weights, out=weighted[:, -1])
        products = (rows @ rows.T).reshape(2, size, 2, size)
        gram = products[0, :past, 0] + products[1, :past, 1] + 1j * (products[1, :past, 0] - products[0, :past, 1])
        diagonal = np.einsum("ii->i", gram[:, :past])
        diagonal += RIDGE * (diagonal + 1)
        solution = np.linalg.solve(gram[:, :past], gram[:, past:]).T
        filters[0, :, 0, :past] = filters[1, :, 1, :past] = solution.real
        filters[0, :, 1, :past] = solution.imag
        filters[1, :, 0, :past] = -solution.imag
        parts = filters.reshape(2 * channels, 2 * size) @ rows * deviations[f]
        prediction[f].real = parts[:channels]
        prediction[f].imag = parts[channels:]
    return prediction
