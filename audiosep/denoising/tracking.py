"""Following the harmonics of a tone through whatever else is sounding.

Each harmonic is shifted to 0 Hz, where it is a slowly changing complex amplitude. The harmonics share one drifting
phase. Both are fitted by least squares in which a frame counts for less the more else it holds, so the pauses
decide what is subtracted under the words. Arrays are (frames, harmonics).
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

HOP_SECONDS = 0.02  # about
# The drift is found in steps, each over so many frames and from so many harmonics.
SEARCHES = ((61, 6), (31, 16), (31, 60), (61, 200))
REFINEMENTS = 3
AMPLITUDE_FRAMES = 101
WANDER = 3e-5  # the relative change of frequency that is expected from one frame to the next
LEAST_SNR = 12  # of an amplitude. Noise alone has about 3.
MOST_SWELL = 1.5  # beyond a harmonic's usual amplitude. More would be a note that has landed on it.
STOPPED = 0.4  # of the tone's power. If no more is heard, it has stopped or been turned down.
QUIETEST = 1e-4  # relative to the power of a quiet frame. Harmonics leak into each other below this.


@dataclass(frozen=True)
class Track:
    sound: np.ndarray  # (samples,)
    swing: float  # the ratio of its amplitude's upper decile to the lower


def follow(audio: np.ndarray, sr: int, hz: float, harmonics: int = 1) -> Track:
    """The tone in one channel of `audio` that has so many `harmonics` of about `hz`."""
    bank = Bank(sr, hz, harmonics, len(audio))
    heard = bank.analyse(audio)
    orders = bank.orders
    power = np.abs(heard) ** 2
    totals = power.sum(axis=1, keepdims=True)
    counts = bank.is_whole * (totals > 0)  # digital silence says nothing of the tone
    if not counts.any():
        return Track(np.zeros_like(audio), 1)
    floor = QUIETEST * np.quantile(totals[counts], 0.2) + 1e-20
    weights = counts / (_around(power) + floor)

    drift = np.zeros(len(heard))
    for frames, count in SEARCHES:
        steadied = heard[:, :count] * turned(-drift, orders[:count])
        drift += _lag(*_mean(steadied, weights[:, :count], frames), orders[:count])
    for _ in range(REFINEMENTS):
        steadied = heard * turned(-drift, orders)
        amplitudes, _ = _mean(steadied, weights, AMPLITUDE_FRAMES)
        residual = steadied - amplitudes
        weights = counts / (_around(np.abs(residual) ** 2) + floor)
        amplitudes = _trusted(*_mean(steadied, weights, AMPLITUDE_FRAMES))
        precision = (weights * np.abs(amplitudes) ** 2) @ orders**2
        pull = (weights * (residual * amplitudes.conj()).imag) @ orders
        drift = _refined(drift, pull, precision, stiffness=(WANDER * 2 * np.pi * hz * HOP_SECONDS) ** -2)

    turns = turned(drift, orders)
    amplitudes = _trusted(*_mean(heard * turns.conj(), weights, AMPLITUDE_FRAMES))
    low, high = np.quantile(np.linalg.norm(amplitudes, axis=1), [0.1, 0.9])
    sizes = np.abs(amplitudes) + 1e-20
    amplitudes *= np.minimum(MOST_SWELL * np.median(sizes, axis=0) / sizes, 1)
    return Track(bank.synthesise(_no_louder(amplitudes, totals) * turns), high / (low + 1e-20))


class Bank:
    """Shifts each harmonic to 0 Hz and back. A frame is a Hann window of two hops, centred on the start of a hop.

    A hop is a whole number of periods, as nearly as may be, so that the harmonics do not leak into each other.
    """

    def __init__(self, sr: int, hz: float, harmonics: int, length: int) -> None:
        self.orders = np.arange(1, harmonics + 1)
        self.length = length
        self.hop = round(max(round(HOP_SECONDS * hz), 1) * sr / hz)
        centres = np.arange(length // self.hop + 2) * self.hop
        self.is_whole = ((centres >= self.hop) & (centres + self.hop <= length))[:, None]
        offsets = np.arange(-self.hop, self.hop)
        window = np.cos(np.pi / 2 * offsets / self.hop).astype(np.float32) ** 2
        self._carriers = turned(2 * np.pi * hz / sr * centres, self.orders)
        self.waves = turned(-2 * np.pi * hz / sr * offsets, self.orders).view(np.float32) * window[:, None]

    def analyse(self, audio: np.ndarray) -> np.ndarray:
        padded = np.pad(audio, (self.hop, 2 * self.hop - self.length % self.hop))
        frames = np.ascontiguousarray(sliding_window_view(padded, 2 * self.hop)[:: self.hop])
        return (frames @ self.waves).view(np.complex64) * self._carriers.conj() * (2 / self.hop)

    def synthesise(self, amplitudes: np.ndarray) -> np.ndarray:
        frames = np.complex64(amplitudes * self._carriers).view(np.float32) @ self.waves.T
        return (frames[:-1, self.hop :] + frames[1:, : self.hop]).ravel()[: self.length]


def turned(phases: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """exp(i · phase · order)"""
    angles = np.outer(np.float32(phases % (2 * np.pi)), np.float32(orders))
    return np.cos(angles) + 1j * np.sin(angles)


def _around(power: np.ndarray) -> np.ndarray:
    """The mean over each point's neighbours."""
    from scipy.ndimage import correlate1d

    return correlate1d(correlate1d(power, [0.3, 0.4, 0.3], axis=0), [0.1, 0.8, 0.1], axis=1)


def _mean(values: np.ndarray, weights: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """The weighted mean of `values` up to so many `frames` either side, and its power over that of its error."""
    from scipy.ndimage import uniform_filter1d

    def summed(terms: np.ndarray) -> np.ndarray:
        for _ in range(2):
            terms = uniform_filter1d(terms, frames, axis=0, mode="constant")
        return frames * terms

    precision = summed(weights.astype(float))
    precision = np.abs(precision) + 1e-12 * precision.max(axis=0) + 1e-20  # running sums leave some rounding behind
    mean = summed(values.astype(complex) * weights) / precision
    return mean, np.abs(mean) ** 2 * precision


def _trusted(amplitudes: np.ndarray, snr: np.ndarray) -> np.ndarray:
    """`amplitudes`, shrunk as far as they may be noise, and without the harmonics that mostly are."""
    return amplitudes * (snr**2 / (snr**2 + 9) * (np.median(snr, axis=0) > LEAST_SNR))


def _no_louder(amplitudes: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """`amplitudes`, turned down where the `totals` of the power heard show that the tone has stopped."""
    from scipy.ndimage import maximum_filter1d

    heard = maximum_filter1d(totals, 5, axis=0)  # in a single frame, a voice may happen to cancel it
    tone = np.sum(np.abs(amplitudes) ** 2, axis=1, keepdims=True) + 1e-20
    return amplitudes * np.minimum(heard / (STOPPED * tone), 1)


def _lag(amplitudes: np.ndarray, snr: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """The phase of the fundamental by which `amplitudes` still turn."""
    steps = np.angle(amplitudes[1:] * amplitudes[:-1].conj())
    trust = np.minimum(snr[1:], snr[:-1]) ** 3
    return np.r_[0, np.cumsum((trust * steps) @ orders / (trust @ orders**2 + 1))]


def _refined(drift: np.ndarray, pull: np.ndarray, precision: np.ndarray, stiffness: float) -> np.ndarray:
    """A Gauss-Newton step for the `drift`, with a penalty on its second differences (Whittaker 1923)."""
    from scipy.linalg import solveh_banded

    bends = np.full(len(drift) - 2, stiffness)
    bands = np.array([np.convolve(bends, taps) for taps in ([1, 4, 1], [-2, -2, 0], [1, 0, 0])])
    bands[0] += precision + 1e-3
    return drift + solveh_banded(bands, pull - np.convolve(bends * np.diff(drift, 2), [1, -2, 1]), lower=True)
