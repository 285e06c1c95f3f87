"""A small network that judges a prediction of the late reverberation, at each point of a spectrogram.

It says how much of the prediction to take away, since held notes are predictable too, and how far to turn down
what is then left. Every channel gets the same two gains. Spectra are (bins, channels, frames).
"""

from pathlib import Path

import numpy as np

from ...compute.networks import Network
from ...signal.bands import Bands
from ...signal.stft import Framing
from .prediction import SILENCE, moving_mean, power_of

POST_FILTER = Network(Path(__file__).with_name("post-filter.onnx"))
RATE = 16_000  # at which it was trained. At others, its bins and frames are about as wide.
FRAMING = Framing(512, 192)
BANDS = Bands.widening(FRAMING, RATE, resolution=6)
BAND_OF_BIN = np.repeat(np.arange(len(BANDS)), BANDS.widths)
QUIETEST = 1e-4  # that it can tell from silence, relative to a band's level


def features(spectra: np.ndarray, late: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What it reads of `spectra` and their predicted `late` part: (5, bands, frames) and (3, bins, frames)."""
    powers = np.stack([power_of(part) for part in (spectra, spectra - late, late)])
    pooling = np.arange(len(BANDS))[:, None] == BAND_OF_BIN
    in_bands = np.float32(pooling / BANDS.widths[:, None]) @ powers
    levels = np.abs(moving_mean(in_bands[0])) + SILENCE
    of_bands = _logarithm(in_bands / levels)
    lasting = 4 * moving_mean(of_bands[1:] - of_bands[0])  # how predictable the sound has been
    return np.concatenate([of_bands, lasting]), _logarithm(powers / levels[BAND_OF_BIN])


def post_filtered(spectra: np.ndarray, late: np.ndarray) -> np.ndarray:
    """`spectra` without their late reverberation, of which `late` is a prediction."""
    of_bands, of_bins = features(spectra, late)
    taken, gains = POST_FILTER(of_bands=of_bands[None], of_bins=of_bins[None], band_of_bin=BAND_OF_BIN[None])
    return (spectra - taken[0, :, None] * late) * gains[0, :, None]


def _logarithm(ratios: np.ndarray) -> np.ndarray:
    return np.log(ratios + QUIETEST) / 3 + 1
