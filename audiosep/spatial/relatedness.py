"""Telling channels that hear one scene, as a stereo pair or the microphones in a room do, from those that do not."""

import numpy as np

from ..compute.threads import using_threads
from ..signal.stft import Framing

WINDOW_SECONDS = 0.256  # long, to hold most of an echo and the delay between far microphones
FEWEST_WINDOWS = 12  # in a stretch, so short audio gets a shorter one
FEWEST_SAMPLES = 1000
STRETCH_SECONDS = 6  # in which sounds are taken to stay put
MOST_STRETCHES = 4
BAND_HZ = (80, 4000)
LEAST_COHERENCE = 0.06


def related_channels(audio: np.ndarray, sr: int) -> list[list[int]]:
    """The channels of a passage of `audio` (channels, samples) at the rate `sr`, in groups that hear the same scene.

    Every channel is in one group, and a silent one is alone. Audio that is too short to judge makes a single group.
    """
    from scipy.sparse.csgraph import connected_components

    channels, length = audio.shape
    if channels == 1 or length < FEWEST_SAMPLES:
        return [list(range(channels))]
    size = min(STRETCH_SECONDS * sr, length)
    starts = np.linspace(0, length - size, min(-(-length // size), MOST_STRETCHES)).astype(int)
    with using_threads(None):
        coherence = np.mean([_coherence(audio[:, start : start + size], sr) for start in starts], axis=0)
    count, labels = connected_components(coherence > LEAST_COHERENCE, directed=False)
    return [np.flatnonzero(labels == label).tolist() for label in range(count)]


def _coherence(audio: np.ndarray, sr: int) -> np.ndarray:
    """(channels, channels): the squared coherence beyond what chance gives, in a mean that is even over the octaves."""
    n_fft = Framing.choose(sr, seconds=min(WINDOW_SECONDS, audio.shape[1] / sr / FEWEST_WINDOWS)).n_fft
    framing = Framing(n_fft, n_fft // 2)
    low, high = np.searchsorted(np.fft.rfftfreq(n_fft, 1 / sr), BAND_HZ)
    bins = np.arange(low, min(max(high, low + 1), framing.bins))
    # Without their bass, which would leak into every bin under this window.
    slopes = (np.diff(channel / (np.abs(channel).max() or 1)) for channel in audio)
    spectra = np.stack([framing.analyse(slope)[:, bins].T for slope in slopes], axis=1)  # (bins, channels, frames)
    spectra /= np.sqrt(np.abs(spectra)) + 1e-9  # so that no one bang decides
    spectra /= np.linalg.norm(spectra, axis=2, keepdims=True) + 1e-9
    shares = np.abs(spectra) ** 2
    found = np.abs(spectra @ spectra.conj().swapaxes(1, 2)) ** 2
    by_chance = shares @ shares.swapaxes(1, 2)
    return np.average(found - by_chance, axis=0, weights=1 / bins)
