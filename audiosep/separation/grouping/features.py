"""What a component sounds like, as a point in a space where one source's components lie close together.

No feature is standardised within a recording: one that hardly varies there is noise, and must stay small.
"""

import numpy as np

from ..rows import TINY, unit_rows
from ..sampling import Sample

# What a unit of each feature counts for.
WEIGHTS = {
    "register": 0.7,
    "rhythm": 1.0,
    "onsets": 1.15,
    "attack": 1.1,
    "wobble": 0.4,
    "background": 4.5,
    "place": 2.5,
}
FASTEST_RHYTHM = 10  # Hz


def describe(sample: Sample, W: np.ndarray, H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The points (components, features) and energies of components that model the sample's power."""
    power = sample.power / (sample.power.mean() or 1) + TINY
    H = H / (W.mean(axis=0) @ H.mean(axis=1) or 1)
    # A component's share of the real sound, W[:, c] H[c] × ratio, has the detail that its model lacks.
    ratio = power / (W @ H + TINY)
    spectra, envelopes = W.T * (H @ ratio.T), H * (W.T @ ratio)

    def mean(values: np.ndarray, where: np.ndarray | bool = True) -> np.ndarray:
        """Of (bands, frames) values, over each component's share."""
        counted = ratio * where
        total, weight = (np.sum(H * (W.T @ X), axis=1, keepdims=True) for X in (counted * values, counted))
        return total / (weight + TINY)

    slopes = np.diff(np.sqrt(envelopes), prepend=np.sqrt(envelopes[:, :1]))
    features = {
        "register": _register(spectra, sample.bands.hz),
        "rhythm": _modulation(H**0.4, sample.frame_rate, tilt=0.4),
        "onsets": _modulation(np.maximum(slopes, 0), sample.frame_rate, tilt=0),
        "attack": _attack(slopes),
        "wobble": mean(*_wobble(power)),
        "background": mean(_background(power)),
    }
    if len(sample.channels) > 1:
        # The channel factor of a three-way factorisation, with the templates and activations held.
        heard = sample.channels.sum(axis=0) + np.finfo(power.dtype).tiny
        features["place"] = np.sqrt(np.hstack([mean(channel / heard) for channel in sample.channels]))
    points = np.hstack([WEIGHTS[name] * feature for name, feature in features.items()], dtype=float)
    return points, envelopes.sum(axis=1, dtype=float)


def _register(spectra: np.ndarray, hz: np.ndarray) -> np.ndarray:
    """Amplitude in overlapping octaves, too wide to tell one note from the next."""
    octaves = np.log2(hz + 40)
    filters = np.maximum(1 - np.abs(octaves[:, None] - np.arange(5.5, 14.5, 0.5)), 0)
    return unit_rows(np.sqrt(spectra @ filters))


def _modulation(envelopes: np.ndarray, frame_rate: float, tilt: float) -> np.ndarray:
    """The envelopes' amplitude spectra. Without phase, notes that take turns in one pattern look alike."""
    rates = np.fft.rfftfreq(envelopes.shape[1], 1 / frame_rate)
    kept = (rates > 0) & (rates < FASTEST_RHYTHM)
    return unit_rows(np.abs(np.fft.rfft(envelopes)[:, kept]) * rates[kept] ** tilt)


def _attack(slopes: np.ndarray) -> np.ndarray:
    """Near one for a sound that is struck and dies away, and zero for one that ends as it began."""
    unit = unit_rows(slopes)
    return np.sum(unit * np.abs(unit), axis=1, keepdims=True)


def _wobble(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far spectral peaks move, and where they are. The logarithm tells a piano from a steady voice."""
    around = np.pad(power, 1, "edge")
    below, centre, above = around[:-2], around[1:-1], around[2:]
    offset = (above - below) / (below + centre + above)
    peaks = (centre > below) & (centre > above)
    return np.log(np.abs(offset[:, 2:] - offset[:, :-2]) + 0.003), peaks[:, 1:-1]


def _background(power: np.ndarray) -> np.ndarray:
    """Near zero where a sound stands out from its band's usual level, and a half where it is that level."""
    position = power.shape[1] * 3 // 10
    usual = np.partition(power, position, axis=1)[:, [position]]
    return usual / (usual + power)
