"""The denoiser's view of audio: 50 frames a second, in the same bands at every sample rate."""

from typing import NamedTuple

import numpy as np

from ..signal.bands import Bands
from ..signal.stft import Framing

FRAME_RATE = 50
HOPS = 3  # in a window, which makes it 60 ms
RESOLUTION = 34
BANDS = 128  # that the templates and the network cover, up to 8 kHz


class Magnitudes(NamedTuple):
    """Each is (..., frames, bands). The halves of a window show an attack sooner and sharper than the whole does."""

    whole: np.ndarray
    early: np.ndarray
    late: np.ndarray


class Analysis:
    def __init__(self, sr: int) -> None:
        hop = max(sr // FRAME_RATE, 1)
        self.framing = Framing(HOPS * hop, hop)
        self.bands = Bands.widening(self.framing, sr, RESOLUTION)
        self.columns = max(len(self.bands), BANDS)  # low rates are padded with silent bands

    def magnitudes(self, spectra: np.ndarray) -> Magnitudes:
        """From spectra (channels, frames, bins), of all the channels together."""
        # The spectra under the window times one period of a sine, which is positive in its first half.
        tilted = np.zeros_like(spectra)
        np.subtract(spectra[..., :-2], spectra[..., 2:], out=tilted[..., 1:-1])
        tilted *= -0.5j
        return Magnitudes(self.pooled(spectra), self.pooled(spectra + tilted), self.pooled(spectra - tilted))

    def pooled(self, spectra: np.ndarray) -> np.ndarray:
        """Magnitudes (frames, bands) from spectra (channels, frames, bins)."""
        power = self.bands.power(spectra).T
        magnitudes = np.zeros((len(power), self.columns), power.dtype)
        magnitudes[:, : len(self.bands)] = np.sqrt(power * self.bands.widths.astype(power.dtype))
        return magnitudes

    def spread(self, gains: np.ndarray) -> np.ndarray:
        """(..., bins) from (..., bands)."""
        return np.repeat(gains[..., : len(self.bands)], self.bands.widths, axis=-1)
