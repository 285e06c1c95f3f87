"""Finding spectral lines that last all through a passage, even where louder sounds cover them most of the time.

Only the phases of a spectrogram are kept, so a pause counts as much as a word. A line's phase turns evenly from frame
to frame, and a second transform along time shows that, at a much finer resolution than the bins have.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

WINDOW_SECONDS = 0.08  # long enough to part the harmonics of the mains
BLOCK = 32  # frames, at half overlap
MOST_BLOCKS = 12  # that are looked at, evenly spaced
LEAST_COHERENCE = 0.2  # noise has about 0.05
PEAK = 0.75  # of the level of the bins around it, at least. Anything lower is leakage from another line.
FAINTEST = 3e-4  # level, relative to the highest bin's. Leakage reaches that far.
LOWEST_HZ = 30


@dataclass(frozen=True)
class Lines:
    """Their frequencies, and their coherence, from 0 to 1: in a `typical` second, and in the `weakest` ones."""

    hz: np.ndarray
    typical: np.ndarray
    weakest: np.ndarray
    seconds: float  # of sound that they were found in


def find_lines(audio: np.ndarray, sr: int, highest_hz: float = np.inf) -> Lines:
    """Those in one channel of `audio`, which peaks at about one."""
    from scipy.fft import fft, next_fast_len, rfft
    from scipy.ndimage import maximum_filter1d

    hop = next_fast_len(round(WINDOW_SECONDS * sr / 2), real=True)
    blocks = _blocks(audio, hop)
    if not blocks.size:
        return Lines(np.zeros(0), np.zeros(0), np.zeros(0), 0)
    highest_hz = min(highest_hz, sr / 2)
    bins = round(highest_hz * 2 * hop / sr) + 1
    spectra = rfft(blocks * np.hanning(2 * hop).astype(np.float32))[..., :bins]
    magnitudes = np.abs(spectra) + np.float32(1e-12)
    spectra *= 1 / magnitudes
    spectra[:, 1::2, 1::2] *= -1  # the turn that the middle of an odd bin makes in a hop

    turns = fft(spectra.swapaxes(1, 2), 2 * BLOCK)  # (blocks, bins, rates)
    within_bin = np.arange(-BLOCK // 2, BLOCK // 2)
    coherence = (np.abs(turns[..., within_bin]).reshape(len(blocks), -1) / blocks.shape[1]) ** 2
    hz = (np.arange(coherence.shape[1]) - BLOCK // 2) * (sr / (2 * hop * BLOCK))

    mean = coherence.mean(axis=0)
    levels = np.exp(np.log(magnitudes).mean(axis=(0, 1)))
    is_peak = np.repeat(levels >= PEAK * maximum_filter1d(levels, 5) + FAINTEST * levels.max(), BLOCK)
    is_inside = (hz > LOWEST_HZ) & (hz < highest_hz - LOWEST_HZ)
    peaks = np.flatnonzero(is_peak & is_inside & (mean > LEAST_COHERENCE / 2) & (mean == maximum_filter1d(mean, BLOCK)))

    nearby = peaks[:, None] + np.arange(-2, 3)  # a line may wander by a hertz or so
    weakest, typical = np.quantile(coherence[:, nearby].max(axis=2), [0.1, 0.5], axis=0)
    centres = np.average(hz[nearby], axis=1, weights=mean[nearby] ** 2)
    lasts = typical > LEAST_COHERENCE * BLOCK / blocks.shape[1]
    return Lines(centres[lasts], typical[lasts], weakest[lasts], blocks[..., :hop].size / sr)


def _blocks(audio: np.ndarray, hop: int) -> np.ndarray:
    """Runs of frames, (blocks, frames, samples), without those that are digitally silent."""
    if len(audio) < BLOCK // 2 * hop:
        return np.zeros((0, 0, 0))
    frames = sliding_window_view(audio, 2 * hop)[::hop]
    length = min(BLOCK, len(frames))
    count = min(round(len(frames) / length), MOST_BLOCKS)
    starts = np.linspace(0, len(frames) - length, count).astype(int)
    blocks = frames[starts[:, None] + np.arange(length)]
    return blocks[blocks.any(axis=(1, 2))]
