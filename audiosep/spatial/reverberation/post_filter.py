"""A small network that judges a prediction of the late reverberation, at each point of a spectrogram.

It says how much of the prediction to take away, since held notes are predictable too, and how far to turn down
what is then left. Every channel gets the same two gains. Spectra are (bins, channels, frames).
"""

from pathlib import Path

import numpy as np

from ...compute.networks import Network
from ...compute.threads import even_spans
from ...signal.bands import Bands
from ...signal.stft import Framing
from .prediction import SILENCE, moving_mean, power_of

POST_FILTER = Network(Path(__file__).with_name("post-filter.onnx"))
RATE = 16_000  # at which it was trained. At others, its bins and frames are about as wide.
FRAMING = Framing(512, 192)
BANDS = Bands.widening(FRAMING, RATE, resolution=6)
BAND_OF_BIN = np.repeat(np.arange(len(BANDS)), BANDS.widths)
STRIPS = [slice(*span) for span in even_spans(FRAMING.bins, 5)]  # of bins, so that the work stays in the cache
QUIETEST = 1e-4  # that it can tell from silence, relative to a band's level


def features(spectra: np.ndarray, late: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What it reads of `spectra` and their predicted `late` part: (5, bands, frames) and (3, bins, frames)."""
    powers = np.empty((3, *spectra[:, 0].shape), np.float32)
    for bins in STRIPS:
        powers[:, bins] = [power_of(part) for part in (spectra[bins], spectra[bins] - late[bins], late[bins])]
    pooling = np.arange(len(BANDS))[:, None] == BAND_OF_BIN
    in_bands = np.float32(pooling / BANDS.widths[:, None]) @ powers
    levels = np.abs(moving_mean(in_bands[0])) + SILENCE
    of_bands = _logarithm(in_bands, levels)
    lasting = 4 * moving_mean(of_bands[1:] - of_bands[0])  # how predictable the sound has been
    return np.concatenate([of_bands, lasting]), _logarithm(powers, levels[BAND_OF_BIN])


def post_filtered(spectra: np.ndarray, late: np.ndarray, step: int = 1) -> np.ndarray:
    """`spectra` without their late reverberation, of which `late` is a prediction.

    With a `step`, so many bins in a row get the gains of the first.
    """
    of_bands, of_bins = features(spectra, late)
    dry = np.empty_like(spectra)
    for bins in STRIPS:
        judged = slice(bins.start, bins.stop, step)
        inputs = {"of_bands": of_bands, "of_bins": of_bins[:, judged], "band_of_bin": BAND_OF_BIN[judged]}
        outputs = POST_FILTER(**{name: values[None] for name, values in inputs.items()})
        taken, gains = (output[0, np.arange(bins.stop - bins.start) // step, None] for output in outputs)
        dry[bins] = (spectra[bins] - taken * late[bins]) * gains
    return dry


def _logarithm(powers: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """In place."""
    powers /= levels
    powers += QUIETEST
    np.log(powers, out=powers)
    powers /= 3
    powers += 1
    return powers
