"""Weighted prediction error, or WPE (Nakatani et al. 2010).

In each bin, late reverberation is what a constant filter can predict from earlier frames of all the channels.
Spectra are (bins, channels, frames).
"""

import numpy as np
from scipy.ndimage import uniform_filter1d

from ...compute.threads import even_spans, parallel_map
from .kernels import convolve, shifted_covariances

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
    return uniform_filter1d(values, LEVEL_FRAMES)


def late_reverberation(spectra: np.ndarray, dry_power: np.ndarray, reach: float = 1) -> np.ndarray:
    """That in `spectra`, whose mean power is about one, from a share of the taps, their `reach`.

    `dry_power` is a guess at the power without it.
    """
    bins, channels, frames = spectra.shape
    taps = min(round(reach * TAPS[channels]), frames // (FRAMES_PER_TAP * channels))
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

    Errors are divided by `variances` (bins, frames).
    """
    bins, channels, frames = spectra.shape
    shifts = taps + delay  # the last is the present
    padded = np.zeros((bins, channels, 2, frames + shifts - 1), np.float32)
    padded[:, :, 0, -frames:] = spectra.real
    padded[:, :, 1, -frames:] = spectra.imag
    covariances = np.empty((bins, taps, channels, shifts, channels), np.complex64)
    shifted_covariances(padded, np.float32(1 / variances), np.empty_like(padded[0, 0]), covariances)

    past = taps * channels
    rows = covariances.reshape(bins, past, shifts * channels)
    diagonal = np.einsum("fii->fi", rows[..., :past])
    diagonal += RIDGE * (diagonal + 1)
    filters = np.linalg.solve(rows[..., :past], rows[..., -channels:]).conj()
    prediction = np.zeros((bins, channels, 2, frames), np.float32)
    convolve(padded, filters.reshape(bins, taps, channels, channels), prediction)
    return prediction[:, :, 0] + 1j * prediction[:, :, 1]
